"""Runs the command in a process of its own, and measures it. For Linux."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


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
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - started, cpu_seconds, usage.ru_maxrss * 1024 / 1e9)
