"""Sea-Bird's converted data files."""

import re
from datetime import UTC, datetime, tzinfo
from pathlib import Path

import numpy as np

from fathomline.errors import InputError, reading
from fathomline.messages.raw import Quantity
from fathomline.readers.ctd import Column, CtdRecord, in_standard_unit
from fathomline.readers.times import in_zone, time_in_cell

_FIELD_WIDTH = 11
_NAMES: dict[Quantity, str] = {
    "temperature_c": r"temperature\b",
    "conductivity_s_m": r"conductivity\b",
    "pressure_dbar": r"pressure(?! temp)\b",
    "salinity_psu": r"salinity\b",
    "sound_speed_m_s": r"sound velocity\b",
}
_ELAPSED_S = {"timeS": 1, "timeM": 60, "timeH": 3600}
_YEAR_2000_S = 946_684_800


def read_cnv(path: Path, zone: tzinfo | None = None) -> CtdRecord:
    with reading(path):
        lines = path.read_text(encoding="latin-1").split("\n")
    end = next((n for n, line in enumerate(lines) if line.strip() == "*END*"), None)
    if end is None:
        raise InputError(f"{path}: no *END* line, so it is not a whole Sea-Bird .cnv file.")
    header: dict[str, str] = {}
    described: dict[str, tuple[int, str]] = {}
    for number, line in enumerate(lines[:end], 1):
        if match := re.match(r"# *name \d+ *= *([^:]+):?(.*)", line):
            described[f"{len(described)} {match[1].strip()}"] = (number, match[2].strip())
        elif match := re.match(r"# *(\w+) *=(.*)", line):
            header[match[1]] = match[2].strip()
    if header.get("file_type", "ascii") != "ascii":
        raise InputError(f"{path}: the data is binary. Convert it with ASCII output.")

    table, problems = _rows(path, lines, end + 1, len(described))
    table[table == float(header.get("bad_flag", "-9.99e-29"))] = np.nan
    readings: dict[Quantity, Column] = {}
    for (number, description), column in zip(described.values(), table.T, strict=True):
        for quantity, pattern in _NAMES.items():
            if quantity not in readings and re.match(pattern, description, re.I):
                unit = re.search(r"\[(?:(?:Chen-Millero|Delgrosso|Wilson), )?(.*)\]|$", description)
                try:
                    readings[quantity] = in_standard_unit(
                        column, quantity, (unit and unit[1]) or ""
                    )
                except ValueError as error:
                    raise InputError(f"{path}, line {number}: {error}") from error
    if not readings:
        raise InputError(f"{path}: no temperature, conductivity, pressure or salinity column.")
    try:
        columns = {name.split()[1]: column for name, column in zip(described, table.T, strict=True)}
        unix_s = _times(columns, header, zone)
    except ValueError as error:
        raise InputError(f"{path}: {error}.") from error
    return CtdRecord(path, unix_s, readings, problems)


def _rows(path: Path, lines: list[str], first: int, width: int) -> tuple[Column, list[str]]:
    """A row that cannot be read stays as NaN, since its place may be all that gives the time."""
    rows, problems = [], []
    for number, line in enumerate(lines[first:], first + 1):
        fields = line.split()
        if not fields:
            continue
        if len(fields) != width:  # full fields touch
            fields = re.findall(f".{{{_FIELD_WIDTH}}}", line)
        try:
            row = [float(field) for field in fields]
        except ValueError:
            row = []
        if len(row) != width:
            problems.append(f"{path}, line {number}: not a row of {width} numbers")
            row = [np.nan] * width
        rows.append(row)
    return np.array(rows).reshape(len(rows), width), problems


def _times(columns: dict[str, Column], header: dict[str, str], zone: tzinfo | None) -> Column:
    if "timeY" in columns:
        return columns["timeY"]
    if "start_time" not in header:
        raise ValueError("no start_time in the header, so the rows cannot be dated")
    stamp, _, source = header["start_time"].partition("[")
    local = time_in_cell(stamp.strip(), None)
    start_s = in_zone(local, UTC if re.search("UTC|NMEA", source) else zone).timestamp()
    # An instrument's clock keeps the offset that it was set with.
    to_utc_s = start_s - local.replace(tzinfo=UTC).timestamp()
    if "timeK" in columns:
        return columns["timeK"] + _YEAR_2000_S + to_utc_s
    for name in ("timeJV2", "timeJ", "timeSCP"):
        if name in columns:
            new_years = np.cumsum(np.diff(columns[name], prepend=0) < -300)
            years = range(local.year, local.year + new_years.max(initial=0) + 1)
            year_s = np.array([datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in years])
            times: Column = year_s[new_years] + np.round((columns[name] - 1) * 86_400, 1)
            return times + to_utc_s
    for name, unit_s in _ELAPSED_S.items():
        if name in columns:
            return start_s + columns[name] * unit_s
    unit, _, step = header.get("interval", "").partition(":")
    if unit != "seconds":
        raise ValueError("the rows have no times. Export it with a time column")
    return start_s + float(step) * np.arange(len(next(iter(columns.values()))), dtype=float)
