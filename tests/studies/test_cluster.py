import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from vitalnotes import InputError

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask(*arguments):
    threads = {"OMP_NUM_THREADS": "2"}
    command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
    with subprocess.Popen(command, env=os.environ | threads) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.05)
    raise TimeoutError


def address():
    path = Path("scheduler.json")
    return path.exists() and path.read_text().endswith("}") and json.loads(path.read_text())


def test_a_cluster_that_loses_a_worker_gives_the_local_results(study):
    options = {"variants": "ptsm+cnm", "hours": 12, "seeds": 6}
    study("sepsis-ablation", "local", cache="local-cache", **options)
    with dask("scheduler", "--port", "0", "--scheduler-file", "scheduler.json"):
        scheduler = wait_for(address)["address"]
        worker = "worker", scheduler, "--no-nanny", "--nthreads", "2"
        with dask(*worker) as doomed, ThreadPoolExecutor(1) as beside:
            running = beside.submit(study, "sepsis-ablation", scheduler=scheduler, **options)
            wait_for(
                lambda: running.done() or any(Path(".vitalnotes").glob("runs/*/scorecard.json"))
            )
            with dask(*worker):
                doomed.kill()
                assert len(list(Path(".vitalnotes").glob("runs/*/scorecard.json"))) < 6
                assert not running.result().failures
    assert Path("study/results.csv").read_bytes() == Path("local/results.csv").read_bytes()


def test_without_dask_runs_go_one_at_a_time_and_a_cluster_names_the_extra(study, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    options = {"variants": "ptsm", "hours": 12, "seeds": 2}
    assert len(study("sepsis-ablation", workers=None, **options).results) == 2
    with pytest.raises(InputError, match=r"\[cluster\]"):
        study("sepsis-ablation", "other", scheduler="tcp://127.0.0.1:1", **options)
