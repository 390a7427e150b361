"""Errors that users can act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(Exception):
    """A file, setting or option is wrong. The text says where, what, and what to do."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file when the system cannot open or decode it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from error


def require_unused(folder: Path) -> None:
    """Refuse before the work starts, so that nothing a user made earlier is replaced."""
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise InputError(f"{folder} already exists. Name a new or empty folder.")
