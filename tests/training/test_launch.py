import socket
import subprocess
import sys
from pathlib import Path

import pytest

import vitalnotes


def test_two_processes_train_the_model_that_one_would_and_write_one_run():
    data = vitalnotes.simulate("raw", stays=150, format="tables")
    Path("quick.toml").write_text(
        'task = "sepsis"\nmodel = "ptsm"\n[network]\nepochs = 1\ndropout = 0\nlayers = 1\n'
    )
    alone = vitalnotes.train(data, out="alone", config="quick.toml")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = f"--multi_gpu --num_processes 2 --main_process_port {port} --num_machines 1"
    train = "-m vitalnotes train raw --config quick.toml --device cpu --out runs/shared"
    line = [sys.executable, "-m", "accelerate.commands.launch", *f"{launch} {train}".split()]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("report.html") == 1
    assert [path.name for path in Path("runs").iterdir()] == ["shared"]
    shared, expected = (vitalnotes.predict(run, data) for run in ("runs/shared", alone.folder))
    assert shared["probability"].to_pylist() == pytest.approx(
        expected["probability"].to_pylist(), abs=1e-3
    )
    assert not any(Path(".vitalnotes/checkpoints").glob("[!.]*"))
