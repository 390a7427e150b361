"""Times the classifier, `fathomline process` and the demo, on simulated data.

python benchmarks/speed.py
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from fathomline.messages import Clip
from fathomline.messages.base import utc
from fathomline.readers.vtuad import read_data_set
from fathomline.settings import Settings
from fathomline.stage import Runner
from fathomline_services.stages import STAGES

FATHOMLINE = [sys.executable, "-m", "fathomline_services.cli"]
DEMO_S = 90


def timed(*arguments: object) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    started = time.perf_counter()
    command = [*FATHOMLINE, *map(str, arguments)]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_maxrss / 1000


def process(scratch: Path) -> None:
    for clips in (1000, 10_000):
        timed("simulate", scratch / str(clips), "--clips", clips, "--seed", 9)
        seconds, megabytes = timed("process", scratch / str(clips), "--json")
        print(f"process, {clips:,} clips: {seconds:.1f} s with start-up, {megabytes:.0f} MB")


def classifier(folder: Path) -> None:
    runner = Runner(STAGES["classifier"], Settings(classifier={"device": "cpu"}))
    jobs = [
        (Clip(station="a", time=utc(0), samples=row.clip(), readings={}),)
        for row in read_data_set(folder).rows
    ]
    rates = []
    for _ in range(5):
        started = time.perf_counter()
        for first in range(0, len(jobs), runner.spec.batch):
            runner.run(jobs[first : first + runner.spec.batch])
        rates.append(len(jobs) / (time.perf_counter() - started))
    print(f"classifier stage, one thread: {np.median(rates):,.0f} clips a second")


def demo(state: Path, name: str) -> None:
    arrivals, caught_up = defaultdict(list), []
    started = time.time()
    command = [*FATHOMLINE, "up", "--state", str(state), "--json"]
    up = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    def read() -> None:
        for message in map(json.loads, up.stdout):
            arrivals[message["topic"]].append(time.time() - started)
            if "seawater" in message["topic"] and message["time"] > utc(started).isoformat():
                caught_up.append(time.time() - started)

    threading.Thread(target=read).start()
    peak = 0
    while time.time() < started + DEMO_S:
        time.sleep(2)
        family = [psutil.Process(up.pid), *psutil.Process(up.pid).children()]
        peak = max(peak, sum(member.memory_info().rss for member in family))
    up.send_signal(signal.SIGINT)
    up.wait()
    print(f"demo, {name}: caught up after {caught_up[0]:.0f} s, {peak / 1e9:.1f} GB in all")
    for topic, times in sorted(arrivals.items()):
        longest_s = np.diff([*times, DEMO_S]).max()
        print(f"  {topic}: first after {times[0]:.1f} s, then at most {longest_s:.1f} s apart")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        demo(Path(scratch, "state"), "new journal")
        demo(Path(scratch, "state"), "kept journal")
        process(Path(scratch))
        classifier(Path(scratch, "1000"))
