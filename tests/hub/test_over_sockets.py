import threading
import time
from contextlib import ExitStack, contextmanager

import msgpack
import numpy as np
import pytest
import zmq

from fathomline.bus.link import Link, connect
from fathomline.bus.protocol import LEASE_S, Batch, Publish, Stored, Take
from fathomline.bus.sender import accepted_positions, publish
from fathomline.bus.worker import work
from fathomline.errors import InputError
from fathomline.messages import Clip, VesselResult
from fathomline.settings import Settings
from fathomline.stage import Runner, Stage, StageSpec
from fathomline_services.stages import STAGES
from observatory import Running, json_lines, run, wait_for, write_config
from samples import audio

TOPICS = ("result", "fault", "clip")


class Fussy(Stage):
    """Stands in the classifier's place. It fails on silence."""

    pause_s = 0.02

    def __init__(self, settings):
        self.batches = 0

    def process(self, clips):
        self.batches += 1
        time.sleep(self.pause_s)
        if not all(clip.samples.any() for clip in clips):
            raise ValueError("silence")
        return [VesselResult.of(c, label="tug", probabilities={}, model="") for c in clips]


def classifier():
    return Runner(StageSpec("classifier", f"{__name__}:Fussy", ("clip",), batch=4), Settings())


@pytest.fixture
def config(tmp_path):
    return write_config(tmp_path)


@pytest.fixture
def hub(config):
    with Running(config, "serve", "hub", topics=TOPICS) as hub:
        yield hub


def link_to(hub):
    return Link(hub.hub.host, hub.hub.work_port)


@contextmanager
def working(hub, *runners):
    stopping = threading.Event()
    runners = [Runner(STAGES["ingest"], Settings()), *runners]
    threads = [
        threading.Thread(target=work, args=(runner, link_to(hub), link_to(hub), stopping))
        for runner in runners
    ]
    with ExitStack() as stack:
        for thread in threads:
            thread.start()
            stack.callback(thread.join)
        stack.callback(stopping.set)
        yield


def send(hub, seconds, silent=()):
    noise = np.random.default_rng(0).normal(size=16_000)
    with link_to(hub) as link:
        publish(link, [audio(noise * (n not in silent), n, last=True) for n in seconds])


def test_replicas_share_the_work_and_a_bad_job_costs_only_itself(hub):
    replicas = [classifier() for _ in range(3)]
    with working(hub, *replicas):
        wait_for(lambda: len(hub.status()["classifier"].replicas) == 3)
        send(hub, range(60), silent=[17])
        hub.read_until(lambda: len(hub.of_kind("result.vessel")) == 59 and hub.of_kind("fault"))
        status = hub.status()["classifier"]
    assert [fault.cause for fault in hub.of_kind("fault")] == ["ValueError: silence"]
    assert (status.backlog, status.set_aside) == (0, 1)
    assert all(replica.done for replica in status.replicas)


def test_a_slow_batch_keeps_its_lease(hub):
    slow, spare = classifier(), classifier()
    slow.stage.pause_s = LEASE_S + 1.5
    with working(hub, slow):
        send(hub, [0])
        wait_for(lambda: slow.stage.batches)
        with working(hub, spare):
            hub.read_until(lambda: hub.of_kind("result.vessel"))
    assert (slow.stage.batches, spare.stage.batches) == (1, 0)


def test_a_dead_workers_jobs_go_to_another(hub):
    with working(hub), link_to(hub) as doomed:
        send(hub, range(3))
        hub.read_until(lambda: len(hub.of_kind("clip")) == 3)
        take = Take(stage="classifier", worker="doomed", device="cpu", credit=9)
        assert len(doomed.ask(take, Batch).jobs) == 3
    with working(hub, classifier()):
        hub.read_until(lambda: len(hub.of_kind("result.vessel")) == 3)
    assert [result.parents for result in hub.of_kind("result.vessel")] == [
        [clip.id] for clip in hub.of_kind("clip")
    ]


def test_what_the_hub_acknowledged_survives_its_being_killed(config):
    with Running(config, "serve", "hub") as hub:
        send(hub, range(5))
        hub.process.kill()
    with Running(config, "serve", "hub", topics=TOPICS) as hub, working(hub), link_to(hub) as link:
        assert accepted_positions(link, "a") == {"sound": 4_000_000}
        hub.read_until(lambda: len(hub.of_kind("clip")) == 5)
        third = hub.of_kind("clip")[2].offset
        rest = run("listen", "clip", "--after", third, "--count", 2, "--json", "--config", config)
    assert [line["seq"] for line in json_lines(rest.stdout)] == [4, 5]


def test_a_full_journal_warns_and_makes_senders_wait(tmp_path):
    config = write_config(tmp_path, hub="journal_limit_gb = 0.001")
    with Running(config, "serve", "hub") as hub, link_to(hub) as link:
        send(hub, range(20))
        late = audio(np.ones(10), 99)
        assert link.ask(Publish(messages=[(late.topic, late.pack())]), Stored).full
        hub.read_until(lambda: hub.of_kind("fault"))
        assert hub.status()["ingest"].backlog == 20
    assert "raw.audio.a takes" in hub.of_kind("fault")[0].cause


def test_malformed_requests_are_refused_and_the_hub_carries_on(hub):
    frames = [b"", b"\xc1", msgpack.packb([1]), msgpack.packb({"op": "publish", "messages": 3})]
    for port in (hub.hub.work_port, hub.hub.history_port):
        with connect(zmq.DEALER, hub.hub.host, port) as socket:
            for frame in frames:
                socket.send(frame)
                assert socket.poll(60_000)
                assert "refused" in msgpack.unpackb(socket.recv())
    clip = Clip.of(audio([1]), id="forged", samples=[1], readings={})
    with link_to(hub) as link, pytest.raises(InputError, match="only blocks"):
        publish(link, [clip])
    with Link(hub.hub.host, hub.hub.history_port) as link, pytest.raises(InputError):
        publish(link, [audio([1])])
    send(hub, [0])
    assert hub.status()["ingest"].backlog == 1
