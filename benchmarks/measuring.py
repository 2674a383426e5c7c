"""Runs the command, or a call of the API, in a process of its own, and measures it. For Linux."""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

_IMPORTED = ["vitalnotes.training.run", "vitalnotes.models.fusion", "vitalnotes.models.boosted"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float

    def __str__(self):
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} of CPU), {self.gigabytes:.2f} GB"


def command(*arguments):
    line = [sys.executable, "-m", "vitalnotes", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        with subprocess.Popen(line, stdout=log, stderr=log) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read())
    return _cost(started, usage)


def call(name, arguments, options):
    """A function of the API, as in a notebook that has already imported the libraries."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_IMPORTED)
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(_call, name, arguments, options).result()


def _call(name, arguments, options):
    import vitalnotes
    from vitalnotes.progress import console

    console.quiet = True
    started = time.perf_counter()
    getattr(vitalnotes, name)(*arguments, **options)
    return _cost(started, resource.getrusage(resource.RUSAGE_SELF))


def _cost(started, usage):
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - started, cpu_seconds, usage.ru_maxrss * 1024 / 1e9)
