"""The ways to divide labelled clips between training, calibration and the test."""

from collections.abc import Iterator, Sequence

from fathomline.errors import InputError
from fathomline.learning.splits import Split, split_by
from fathomline.readers.vtuad import Row
from fathomline_services.classifier.scores import vessel_of

FEW_VESSELS = 30


def by_vessel(rows: Sequence[Row], seed: int) -> Split[Row]:
    def stratum(row: Row) -> str:
        return f"vessels (or dates without a vessel) labelled {row.label}"

    return split_by(rows, vessel_of, stratum, seed)


def by_clip(rows: Sequence[Row], seed: int) -> Split[Row]:
    """As VTUAD was published: neighbouring seconds of one ship fall on both sides."""
    return split_by(rows, id, lambda row: f"clips labelled {row.label}", seed)


def by_folder(rows: Sequence[Row]) -> Split[Row]:
    parts = {name: [row for row in rows if row.part == name] for name in Split.__annotations__}
    if empty := [name for name, part in parts.items() if not part]:
        raise InputError(f"The published split needs clips in {' and '.join(empty)}.")
    return Split(**parts)


def unseen_vessels(rows: Sequence[Row], seed: int) -> Iterator[Split[Row]]:
    """One split or, where a tenth of the vessels is too few to score on, each left out in turn."""
    vessels = list(dict.fromkeys(map(vessel_of, rows)))
    if len(vessels) > FEW_VESSELS:
        yield by_vessel(rows, seed)
        return
    for turn, vessel in enumerate(vessels):
        rest = by_vessel([row for row in rows if vessel_of(row) != vessel], seed + turn)
        own = [row for row in rows if vessel_of(row) == vessel]
        yield Split(rest.train + rest.test, rest.validation, own)
