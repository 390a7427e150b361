"""WAV and FLAC recordings, including WAV files whose header is wrong about their length."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import soundfile

from fathomline.clips import Samples
from fathomline.errors import InputError, reading


@dataclass(frozen=True)
class Recording:
    path: Path
    rate_hz: int
    channels: int
    frames: int
    subtype: str
    raw_offset: int | None = None
    """Where the samples start, if the header hides some of them."""
    problem: str | None = None

    @classmethod
    def inspect(cls, path: Path) -> Self:
        with _decoding(path), path.open("rb") as file, soundfile.SoundFile(path) as sound:
            recording = cls(path, sound.samplerate, sound.channels, sound.frames, sound.subtype)
            if sizes := _wrong_data_size(file):
                offset, stated, held = sizes
                problem = (
                    f"{path}: the WAV header states {stated:,} bytes of samples, but the file "
                    f"holds {held:,}. Every sample that is there was read."
                )
                recording = replace(recording, raw_offset=offset, problem=problem)
                with recording._open() as raw:
                    recording = replace(recording, frames=raw.frames)
        if not recording.frames:
            raise InputError(f"{path}: holds no samples.")
        return recording

    @property
    def duration_s(self) -> float:
        return self.frames / self.rate_hz

    def blocks(self, frames: int, start: int = 0, channel: int = 1) -> Iterator[Samples]:
        """One channel, counted from 1, in blocks of `frames` from frame `start`."""
        if channel > self.channels:
            raise InputError(f"{self.path}: channel is {channel}, but there are {self.channels}.")
        with _decoding(self.path), self._open() as sound:
            sound.seek(start)
            while len(block := sound.read(frames, "float32", always_2d=True)):
                yield block[:, channel - 1]

    def _open(self) -> soundfile.SoundFile:
        if self.raw_offset is None:
            return soundfile.SoundFile(self.path)
        samples = _Tail(self.path, self.raw_offset)
        return soundfile.SoundFile(
            samples, "r", self.rate_hz, self.channels, self.subtype, "LITTLE", "RAW"
        )


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        with reading(path):
            yield
    except soundfile.LibsndfileError as error:
        cause = error.error_string.removeprefix("Error : ").rstrip(".") or "corrupt data"
        raise InputError(f"{path}: cannot be read as sound: {cause}.") from error


def _wrong_data_size(file: io.BufferedReader) -> tuple[int, int, int] | None:
    """The offset, stated size and true size of a WAV file's samples, if the sizes differ.

    libsndfile trusts the stated size, which a recorder that lost power never wrote.
    """
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    if file.read(12)[:4] != b"RIFF":
        return None
    while len(chunk := file.read(8)) == 8:
        name, stated = struct.unpack("<4sI", chunk)
        offset = file.tell()
        file.seek(stated + stated % 2, io.SEEK_CUR)
        if name == b"data":
            rest = size - offset - stated
            following = file.read(8)
            is_metadata = following[:3] in (b"ID3", b"TAG") or (
                re.match(rb"[\w ]{4}", following) and int.from_bytes(following[4:], "little") < rest
            )
            return None if 0 <= rest < 8 or is_metadata else (offset, stated, size - offset)
    return None


class _Tail(io.FileIO):
    """A file from `offset` on."""

    def __init__(self, path: Path, offset: int) -> None:
        super().__init__(path)
        self._offset = offset
        self.seek(0)

    def seek(self, position: int, whence: int = io.SEEK_SET, /) -> int:
        shift = self._offset if whence == io.SEEK_SET else 0
        return super().seek(position + shift, whence) - self._offset

    def tell(self) -> int:
        return super().tell() - self._offset
