"""Data sets in either of VTUAD's layouts (Domingos, Skelton and Santos, doi:10.21227/msg0-ag12)."""

import filecmp
import math
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from fathomline.clips import Samples, make_clip
from fathomline.errors import InputError
from fathomline.messages.raw import Quantity
from fathomline.readers.audio import Recording
from fathomline.readers.tables import number, open_table
from fathomline.readers.times import date_order_of, time_in_cell

CTD_COLUMNS: dict[Quantity, str] = {
    "temperature_c": "t1",
    "conductivity_s_m": "c1",
    "pressure_dbar": "p1",
    "salinity_psu": "sal",
    "sound_speed_m_s": "sv",
}
_METADATA = re.compile(r"(metadata(_\w+)?|train|validation|test)\.csv", re.I)


@dataclass(frozen=True, slots=True)
class Row:
    """One second of labelled sound."""

    date: date
    mmsi: int
    sub_init: int
    """Seconds into the encounter."""
    label: str
    readings: tuple[float, ...]
    """In the order of `CTD_COLUMNS`, NaN where missing."""
    path: Path
    start_s: int
    """Seconds into the file."""
    part: str = ""
    """`train`, `validation` or `test`, where the data set says."""

    @property
    def water(self) -> dict[Quantity, float]:
        """The readings that are not missing."""
        named = zip(CTD_COLUMNS, self.readings, strict=True)
        return {quantity: value for quantity, value in named if math.isfinite(value)}

    def read(self) -> tuple[Samples, int]:
        """The second's samples, and their rate."""
        recording = Recording.inspect(self.path)
        rate_hz = recording.rate_hz
        if recording.frames < (self.start_s + 1) * rate_hz:
            raise InputError(f"{self.path}: ends before {self.start_s + 1} s.")
        return next(recording.blocks(rate_hz, self.start_s * rate_hz)), rate_hz

    def clip(self) -> Samples:
        return make_clip(*self.read())


@dataclass
class DataSet:
    rows: list[Row] = field(default_factory=list)
    """Without repeats, by date, MMSI and `sub_init`."""
    problems: list[str] = field(default_factory=list)
    """Rows that were left out, and why."""


def metadata_files(folder: Path) -> list[Path]:
    """The lists of a data set in or under `folder`. Other tables of those names do not count."""
    return [path for path in sorted(folder.rglob("*.[cC][sS][vV]")) if _is_list(path)]


def read_data_set(folder: Path) -> DataSet:
    lists = metadata_files(folder)
    if not lists:
        raise InputError(
            f"{folder}: no data set in VTUAD's layout. It needs a metadata.csv, as UTF-8 text, "
            "with the columns label, date, MMSI, and file_index or path."
        )
    data = DataSet()
    seen: set[tuple[Path, int]] = set()
    alike: dict[tuple[object, ...], list[Row]] = {}
    for path in lists:
        for row in _rows(path, data.problems):
            if (row.path, row.start_s) in seen:
                continue
            seen.add((row.path, row.start_s))
            # A class is balanced by repeating its rows, at times with a copy of the file.
            twins = alike.setdefault((row.date, row.mmsi, row.sub_init, row.start_s), [])
            if not any(filecmp.cmp(row.path, twin.path, shallow=False) for twin in twins):
                twins.append(row)
                data.rows.append(row)
    data.rows.sort(key=lambda row: (row.date, row.mmsi, row.sub_init, row.path))
    data.problems = list(dict.fromkeys(data.problems))
    return data


def _is_header(headings: list[str]) -> bool:
    names = {heading.lower() for heading in headings}
    return names >= {"label", "date", "mmsi"} and bool(names & {"file_index", "path"})


def _is_list(path: Path) -> bool:
    try:
        return bool(_METADATA.fullmatch(path.name) and open_table(path, _is_header, "labels"))
    except InputError:
        return False


def _rows(path: Path, problems: list[str]) -> Iterator[Row]:
    table = open_table(path, _is_header, "labels")
    names = [heading.lower() for heading in table.headings]
    order = date_order_of([cells[names.index("date")] for _, cells in table.rows()])
    named = re.findall("train|validation|test", f"{path.parent.name} {path.stem}".lower())
    part = named[-1] if named else ""
    for line, cells in table.rows():
        row = dict(zip(names, cells, strict=False))
        try:
            label = sys.intern(row["label"].lower())
            if not label:
                raise ValueError("label is empty")
            audio = _audio_path(path, row)
            day = time_in_cell(re.sub(r"^(\d{8})\.0$", r"\1", row["date"]), order).date()
            readings = tuple(number(row.get(column, "")) for column in CTD_COLUMNS.values())
            mmsi = _whole(row, "mmsi")
            if "sub_init" in row:
                seconds = [_whole(row, "sub_init")]
            else:
                seconds = list(range(math.floor(Recording.inspect(audio).duration_s)))
        except (ValueError, InputError) as error:
            problems.append(f"{path}, line {line}: {error}")
            continue
        for second in seconds:
            # In the generator's layout a file is a whole encounter, and not one second of it.
            start_s = 0 if "file_index" in row else second
            yield Row(day, mmsi, second, label, readings, audio, start_s, part)


def _audio_path(table: Path, row: dict[str, str]) -> Path:
    if "file_index" in row:
        name = Path("audio", row["label"], f"{_whole(row, 'file_index')}.wav")
        split = table.stem.lower().removeprefix("metadata_")
        places = [table.parent / name, table.parent / split / name]
        places.append(table.parent / str(name).lower())
    else:
        places = [table.parent / row["path"].replace("\\", "/")]
    for place in places:
        if place.is_file():
            return place
    raise ValueError(f"{places[0]} is missing")


def _whole(row: dict[str, str], column: str) -> int:
    value = number(row[column])
    if not math.isfinite(value):
        raise ValueError(f"{column} is empty")
    return int(value)
