import sqlite3

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fathomline.bus.protocol import Finished
from fathomline.errors import InputError
from fathomline.messages import Clip, VesselResult, decode
from fathomline.stage import StageSpec
from fathomline_services.hub.database import open_database
from fathomline_services.hub.journal import MOST_CRASHES, Journal
from samples import audio

STAGES = {
    "cut": StageSpec("cut", "", takes=("raw.audio",), keyed=True),
    "name": StageSpec("name", "", takes=("clip",)),
    "last": StageSpec("last", "", takes=("result.vessel",), ancestors=("clip",)),
}


@pytest.fixture
def journal(tmp_path):
    return Journal(open_database(tmp_path / "journal.sqlite"), STAGES)


def send(journal, *seconds, station="a"):
    for second in seconds:
        journal.store(audio(np.zeros(4), second, station=station), 0)


def inputs(batch):
    return [decode(*job[0]) for job in batch.jobs]


def finish(journal, batch, checkpoint=None, failures=None):
    outputs = []
    for message in inputs(batch):
        if message.kind == "raw.audio":
            outputs.append(Clip.of(message, id=f"{message.id}+", samples=[0], readings={}))
        elif message.kind == "clip" and not failures:
            fields = {"label": "tug", "probabilities": {}, "model": ""}
            outputs.append(VesselResult.of(message, id=f"{message.id}+", **fields))
    finished = Finished(
        lease=batch.lease,
        outputs=[(output.topic, output.pack()) for output in outputs],
        failures=failures or {},
        checkpoint=checkpoint,
    )
    return journal.finish(finished, 0)


def stored(journal, prefix):
    return [decode(*envelope) for envelope in journal.log.history((prefix,), 0).messages]


def test_a_block_sent_again_is_stored_once_even_after_it_is_deleted(journal):
    send(journal, 0, 0)
    assert finish(journal, journal.lease("cut", 9)) == 1
    journal.log.expire(1, lambda topic: 0)
    assert stored(journal, "raw") == []
    send(journal, 0)
    assert journal.lease("cut", 9) is None


def test_a_station_goes_to_one_replica_at_a_time_with_its_checkpoint(journal):
    send(journal, 0, 1, 2)
    send(journal, 0, station="b")
    first, other = journal.lease("cut", 2), journal.lease("cut", 2)
    assert [block.station for block in inputs(first) + inputs(other)] == ["a", "a", "b"]
    assert journal.lease("cut", 2) is None
    finish(journal, first, checkpoint=b"state")
    following = journal.lease("cut", 2)
    assert (inputs(following)[0].position, following.checkpoint) == (2_000_000, b"state")


def test_a_keyed_stage_gets_its_inputs_in_the_order_of_their_source(tmp_path):
    last = StageSpec("last", "", ("result.vessel",), keyed=True, follows="name")
    journal = Journal(open_database(tmp_path / "journal.sqlite"), STAGES | {"last": last})
    send(journal, 0, 1, 2)
    finish(journal, journal.lease("cut", 3))
    first, second, third = (journal.lease("name", 1) for _ in range(3))
    finish(journal, third)
    assert journal.lease("last", 9) is None
    finish(journal, first)
    batches = [journal.lease("last", 9)]
    finish(journal, batches[0])
    finish(journal, second)
    batches.append(journal.lease("last", 9))
    assert [[result.time.second for result in inputs(batch)] for batch in batches] == [[0], [1, 2]]


def test_outputs_from_a_lease_that_is_over_are_not_stored(journal):
    send(journal, 0)
    late = journal.lease("cut", 1)
    journal.release(late.lease, True, 0)
    assert finish(journal, late, checkpoint=b"late") == 0
    assert stored(journal, "clip") == []
    assert journal.lease("cut", 1).checkpoint is None


def test_a_clip_outlives_its_retention_until_the_last_stage_has_had_it(journal):
    send(journal, 0)
    for stage in ("cut", "name"):
        finish(journal, journal.lease(stage, 1))
        journal.log.expire(1e9, lambda topic: 0)
    batch = journal.lease("last", 1)
    assert [topic for topic, _ in batch.jobs[0]] == ["result.vessel.a", "clip.a"]
    assert not journal.log.history(("clip",), 0).expired
    finish(journal, batch)
    journal.log.expire(1e9, lambda topic: 0 if topic == "clip.a" else None)
    assert [message.kind for message in stored(journal, "")] == ["result.vessel"]
    assert journal.log.history(("clip",), 0).expired
    assert not journal.log.history(("result",), 0).expired


def test_a_job_that_kills_its_workers_is_set_aside_alone(journal):
    send(journal, 0, 1, 2)
    while batch := journal.lease("cut", 9):
        if any(block.position == 1_000_000 for block in inputs(batch)):
            journal.release(batch.lease, True, 0)
        else:
            finish(journal, batch)
    (fault,) = stored(journal, "fault")
    assert (fault.parents, fault.service) == (["a/sound/1000000"], "cut")
    assert f"{MOST_CRASHES} workers died" in fault.cause
    assert len(stored(journal, "clip")) == 2
    assert journal.backlog("cut")[:2] == (0, 1)


def test_a_failed_job_ends_in_a_fault_with_its_cause(journal):
    send(journal, 0)
    finish(journal, journal.lease("cut", 1))
    batch = journal.lease("name", 1)
    finish(journal, batch, failures={inputs(batch)[0].id: "too loud"})
    assert [fault.cause for fault in stored(journal, "fault")] == ["too loud"]
    assert journal.lease("name", 1) is None


STEPS = st.tuples(
    st.sampled_from(["send", "lease", "lease", "finish", "release", "restart", "expire"]),
    st.sampled_from(list(STAGES)),
    st.integers(1, 3),
)


@given(st.lists(STEPS, min_size=30, max_size=80))
def test_whatever_happens_each_block_gives_one_result_numbered_without_holes(
    tmp_path_factory, steps
):
    path = tmp_path_factory.mktemp("journal") / "journal.sqlite"
    database = open_database(path)
    journal, batches, sent = Journal(database, STAGES), [], 0
    for step, stage, number in steps:
        if step == "send":
            send(journal, *range(max(0, sent - 1), sent + number))
            sent += number
        elif step == "lease":
            batches += filter(None, [journal.lease(stage, number)])
        elif step == "finish" and batches:
            finish(journal, batches[-number % len(batches)])
        elif step == "release" and batches:
            journal.release(batches[-number % len(batches)].lease, False, 0)
        elif step == "expire":
            journal.log.expire(1, lambda topic: None if "result" in topic else 0)
        elif step == "restart":
            database.commit()
            database.close()
            database = open_database(path)
            journal = Journal(database, STAGES)
    for batch in batches:
        journal.release(batch.lease, False, 0)
    for stage in STAGES:
        while batch := journal.lease(stage, 5):
            finish(journal, batch)

    results = stored(journal, "result")
    assert [result.seq for result in results] == list(range(1, sent + 1))
    assert {result.id for result in results} == {f"a/sound/{n * 10**6}++" for n in range(sent)}


def test_a_journal_has_one_hub(tmp_path, journal):
    with pytest.raises(InputError, match="another hub"):
        open_database(tmp_path / "journal.sqlite")


def test_a_newer_journal_is_refused_untouched(tmp_path):
    path = tmp_path / "journal.sqlite"
    sqlite3.connect(path).execute("PRAGMA user_version = 99").connection.close()
    before = path.read_bytes()
    with pytest.raises(InputError, match="newer"):
        open_database(path)
    assert path.read_bytes() == before
