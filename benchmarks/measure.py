"""Measures the time and memory of a command or a call."""

import os
import subprocess
import time
from typing import NamedTuple


class Measurement(NamedTuple):
    """Times include all child processes. `megabytes` is the peak of the largest process."""

    wall_seconds: float
    cpu_seconds: float
    megabytes: int | None
    outcome: str


def measure_process(*command):
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as child:
        summaries = [line for line in child.stdout.read().splitlines() if line[:1].isdigit()]
        usage = os.wait4(child.pid, 0)[2]
    cpu = usage.ru_utime + usage.ru_stime
    return Measurement(time.perf_counter() - start, cpu, usage.ru_maxrss // 1024, "".join(summaries[-1:]))


def measure_call(function):
    """Return the measurement of `function`, whose return value is the outcome."""
    start, cpu = time.perf_counter(), time.process_time()
    outcome = function()
    return Measurement(time.perf_counter() - start, time.process_time() - cpu, None, outcome)


def measure_minimum(measure, runs=9, seconds=4):
    """Return the minimum times of up to `runs` calls of `measure`, starting none after `seconds`."""
    measurements = []
    while len(measurements) < runs and sum(measurement.wall_seconds for measurement in measurements) < seconds:
        measurements.append(measure())
    return measurements[-1]._replace(
        wall_seconds=min(measurement.wall_seconds for measurement in measurements),
        cpu_seconds=min(measurement.cpu_seconds for measurement in measurements),
    )
