"""CTD readings in CSV files, from Ocean Networks Canada or from a spreadsheet."""

import re
from datetime import UTC, tzinfo
from pathlib import Path

import numpy as np

from fathomline.errors import InputError
from fathomline.messages.raw import Quantity
from fathomline.readers.ctd import CtdRecord, in_standard_unit
from fathomline.readers.tables import Table, number, open_table
from fathomline.readers.times import DateOrder, date_order_of, in_zone, time_in_cell

_NAMES: dict[Quantity, str] = {
    "temperature_c": "temp(?:erature)?",
    "conductivity_s_m": "cond(?:uctivity)?",
    "pressure_dbar": "press?(?:ure)?",
    "salinity_psu": "p?sal(?:inity)?",
    "sound_speed_m_s": "sound ?(?:speed|velocity)|speed of sound|sv",
}
_QUALIFIER = "(?:(?:ctd|sea|water|seawater|practical|electrical|in situ) )*"
_BAD_FLAGS = {3, 4, 6, 9}


def read_ctd_table(
    path: Path, zone: tzinfo | None = None, order: DateOrder | None = None
) -> CtdRecord:
    table = open_table(
        path,
        lambda headings: bool(_time_columns(headings) and _value_columns(headings)),
        "a time and a temperature, salinity, conductivity, pressure or sound speed",
    )
    time_columns = _time_columns(table.headings)
    rows = list(table.rows())
    headings = table.headings
    if rows and not any(re.match(r"\W*\d\d|\W*\d\W", cell) for cell in rows[0][1]):
        _, units = rows.pop(0)
        headings = [f"{name} {unit}" for name, unit in zip(headings, units, strict=False)]
    if any(re.search("utc|gmt", headings[column], re.I) for column in time_columns):
        zone = UTC
    stamps = [" ".join(cells[column] for column in time_columns).strip() for _, cells in rows]
    order = order or date_order_of(stamps)

    problems: list[str] = []
    unix_s, dated = [], []
    for (line, cells), stamp in zip(rows, stamps, strict=True):
        try:
            if any(cells[len(table.headings) :]):
                raise ValueError("more cells than headings")
            unix_s.append(in_zone(time_in_cell(stamp, order), zone).timestamp())
            dated.append((line, cells))
        except ValueError as error:
            problems.append(f"{path}, line {line}: {error}")

    readings = {}
    for quantity, (column, unit, flag) in _value_columns(headings).items():
        values = np.array(_numbers(table, dated, column, problems))
        if flag is not None:
            values[[code in _BAD_FLAGS for code in _numbers(table, dated, flag, problems)]] = np.nan
        try:
            readings[quantity] = in_standard_unit(values, quantity, unit)
        except ValueError as error:
            raise InputError(f"{path}, line {table.heading_line}: {error}") from error
    return CtdRecord(path, np.array(unix_s), readings, problems)


def _numbers(
    table: Table, rows: list[tuple[int, list[str]]], column: int, problems: list[str]
) -> list[float]:
    values = []
    for line, cells in rows:
        try:
            values.append(number(cells[column]))
        except ValueError as error:
            problems.append(f"{table.path}, line {line}: {error}")
            values.append(np.nan)
    return values


def _words(heading: str) -> str:
    return re.sub(r"[_\s-]+", " ", heading.lower()).strip()


def _time_columns(headings: list[str]) -> list[int]:
    """One column with both the date and the time of day, or one for each."""
    words = [_words(heading) for heading in headings]

    def first(pattern: str) -> list[int]:
        heading = re.compile(f"(utc |sample )?{pattern}")
        return [column for column, word in enumerate(words) if heading.match(word)][:1]

    return first(r"(date\W*time|time ?stamp)\b") or first(r"date\b") + first(r"time\b(?! ?zone)")


def _value_columns(headings: list[str]) -> dict[Quantity, tuple[int, str, int | None]]:
    """Each quantity's column, its unit as written, and the column of its quality flag."""
    columns: dict[Quantity, tuple[int, str, int | None]] = {}
    for quantity, name in _NAMES.items():
        pattern = re.compile(rf"{_QUALIFIER}(?:{name})\b(.*)")
        rests = {
            column: match[1].strip()
            for column, heading in enumerate(headings)
            if (match := pattern.fullmatch(_words(heading)))
        }
        flags = [column for column, rest in rests.items() if re.search(r"qc|flag", rest)]
        for column, rest in rests.items():
            if column not in flags and not re.search(r"count|std|min|max", rest):
                columns.setdefault(quantity, (column, rest, flags[0] if flags else None))
    return columns
