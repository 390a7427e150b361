"""Runs the simulated stations against the clock."""

import time
from collections.abc import Iterator, Mapping
from itertools import count

import structlog

from fathomline.messages import Block
from fathomline.messages.base import iso, utc
from fathomline.settings.depth import SourceSettings
from fathomline_simulator.stations import shelf, strait
from fathomline_simulator.tonal_source import RUN_S

BACK_DATED_S = RUN_S
_CATCH_UP_STEP_S = 10


def live(
    seed: int, source: SourceSettings | None, accepted: Mapping[str, Mapping[str, int]]
) -> Iterator[list[Block]]:
    """Batches of blocks, each as soon as its last second has ended.

    It carries on from the last accepted second. Without a recent one it opens in the past, at
    the start of a run of the source, so that there is a whole track to see at once.
    """
    now = int(time.time())
    opening = (now - BACK_DATED_S) // RUN_S * RUN_S
    strait_from = max(now - BACK_DATED_S, accepted["demo-strait"].get("hydrophone", 0) + 1)
    shelf_from = max(opening, accepted["demo-shelf"].get("vector-sensor", 0) + 1)
    first = min(strait_from, shelf_from)
    notice = "simulated data: back-dated at full speed first, then live"
    structlog.get_logger().info(notice, since=iso(utc(first)))
    batch: list[Block] = []
    for second in count(first):
        if second >= strait_from:
            batch += strait(second, seed)
        if source and second >= shelf_from:
            batch += shelf(second, seed, source)
        wait_s = second + 1 - time.time()
        if wait_s > -1 or second % _CATCH_UP_STEP_S == 0:
            time.sleep(max(0, wait_s))
            yield batch
            batch = []
