"""Ingest as a keyed stage: one station's raw blocks in; clips, tracks and gaps out."""

from collections.abc import Callable, Iterator, Sequence

from pydantic import Field

from fathomline.clips import make_clip, margin_frames
from fathomline.errors import InputError
from fathomline.messages import AudioBlock, Clip, CtdBlock, Fault, Message, RangeFix, VectorBlock
from fathomline.messages.base import Record, iso
from fathomline.messages.raw import Quantity, SampleBlock
from fathomline.settings import Settings
from fathomline.stage import KeyedStage
from fathomline_services.ingest.flaws import flaw_of
from fathomline_services.ingest.readings import Series
from fathomline_services.ingest.seconds import Cutter, Second
from fathomline_services.ingest.tracks import Tracker

Raw = AudioBlock | VectorBlock | CtdBlock | RangeFix


class Station(Record):
    cutters: dict[str, Cutter] = Field(default_factory=dict)
    """By the kind of block."""
    ctd: dict[Quantity, Series] = Field(default_factory=dict)
    tracker: Tracker = Field(default_factory=Tracker)


class Ingest(KeyedStage[Raw, Station]):
    state = Station

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def process(self, blocks: Sequence[Raw], station: Station) -> list[Message]:
        outputs: list[Message] = []
        for block in blocks:
            match block:
                case AudioBlock():
                    outputs += _gaps(block, station)
                    outputs += _clips(block, station)
                case VectorBlock():
                    outputs += _gaps(block, station)
                    outputs += self._tracks(block, station)
                case CtdBlock():
                    _store_readings(block, station)
                case RangeFix():
                    station.tracker.add_fix(block)
        return outputs

    def _tracks(self, block: VectorBlock, station: Station) -> Iterator[Message]:
        source = self._settings.station(block.station).source
        if source is None:
            raise InputError(f"Set stations.{block.station}.source, to say which tone to follow.")
        for second in _seconds(block, station, margin_of=lambda _: 0):
            yield from station.tracker.add_second(second, block, source.tone_hz)
        if block.last:
            yield from station.tracker.finish(block)


def _clips(block: AudioBlock, station: Station) -> Iterator[Clip]:
    for second in _seconds(block, station, margin_frames):
        known = station.ctd.items() if second.clock != "relative" else ()
        readings = {name: series.at(second.time.timestamp(), name) for name, series in known}
        yield Clip.of(
            block,
            time=second.time,
            clock=second.clock,
            samples=make_clip(second.samples, second.rate_hz, second.lead),
            readings={name: reading for name, reading in readings.items() if reading},
            file=second.file,
            flaw=flaw_of(second.own_samples),
            last=second.last,
        )


def _seconds(
    block: SampleBlock, station: Station, margin_of: Callable[[int], int]
) -> Iterator[Second]:
    cutter = station.cutters.get(block.kind)
    if not (cutter and cutter.continues_with(block)):
        if cutter:
            yield from cutter.finish(margin_of(cutter.rate_hz))
        cutter = station.cutters[block.kind] = Cutter.starting_at(block)
    yield from cutter.add(block, margin_of(block.rate_hz))


def _gaps(block: SampleBlock, station: Station) -> Iterator[Fault]:
    cutter = station.cutters.get(block.kind)
    if not cutter or "relative" in (cutter.clock, block.clock) or not cutter.gap_s(block):
        return
    gap_s = cutter.gap_s(block)
    start, end = sorted([cutter.end, block.time])
    yield Fault.of(
        block,
        time=start,
        service="ingest",
        cause=f"{'gap' if gap_s > 0 else 'overlap'} of {abs(gap_s):,.3f} s, until {iso(end)}",
        affected=block.stream,
        bad_input=False,
    )


def _store_readings(block: CtdBlock, station: Station) -> None:
    sound = station.cutters.get(AudioBlock.kind)
    waiting_s = sound.time.timestamp() if sound else None
    for quantity in block.readings:
        if quantity not in station.ctd:
            station.ctd[quantity] = Series()
        station.ctd[quantity].add(block, quantity, waiting_s)
