"""Splits that keep whole vessels, or whole dates, out of training."""

import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from fathomline.errors import InputError

Item = TypeVar("Item")
_HELD_OUT_SHARE = 0.1


@dataclass(frozen=True)
class Split(Generic[Item]):
    train: list[Item]
    validation: list[Item]
    test: list[Item]


def split_by(
    items: Sequence[Item],
    group: Callable[[Item], Hashable],
    stratum: Callable[[Item], str],
    seed: int,
) -> Split[Item]:
    """A tenth of each stratum's groups for validation, a tenth for the test, the rest to train.

    A group belongs to the stratum of its first item, whose name reads as "3 <stratum>".
    """
    groups: dict[Hashable, list[Item]] = defaultdict(list)
    for item in items:
        groups[group(item)].append(item)
    strata: dict[str, list[list[Item]]] = defaultdict(list)
    for members in groups.values():
        strata[stratum(members[0])].append(members)

    split: Split[Item] = Split([], [], [])
    for name, pool in sorted(strata.items()):
        if len(pool) < 3:
            raise InputError(
                f"The data has only {len(pool)} {name}. "
                "Training needs three, to train, calibrate and test on different ones."
            )
        random.Random(seed).shuffle(pool)
        held = max(1, round(_HELD_OUT_SHARE * len(pool)))
        parts = [split.validation] * held + [split.test] * held + [split.train] * len(pool)
        for part, members in zip(parts, pool, strict=False):
            part.extend(members)
    return split
