"""A kill leaves the disk as it stood, so a copy made at some moment stands for a kill there."""

import os
import random
import shutil
import subprocess
import sys
from contextlib import chdir, contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Lock, Thread

import pytest

import vitalnotes
from tests.knocks.site import WRITERS, content, leftovers
from vitalnotes.storage.atomic import atomic_file, atomic_folder
from vitalnotes.storage.scratch import recover

OUTCOMES = "RecordID,SAPS-I,SOFA,Length_of_stay,Survival,In-hospital_death"


@contextmanager
def every_moment():
    """Work in `work`, and copy it before each step that makes, moves or deletes a name."""
    copies, copying, root = [], Lock(), Path.cwd()

    def after_a_copy(step):
        def watched(*arguments, **options):
            if copying.acquire(blocking=False):
                copies.append(shutil.copytree(root / "work", root / str(len(copies))))
                copying.release()
            return step(*arguments, **options)

        return watched

    with pytest.MonkeyPatch.context() as patch, chdir("work"):
        for name in ("mkdir", "rename", "replace", "unlink", "rmdir"):
            patch.setattr(os, name, after_a_copy(getattr(os, name)))
        yield copies


def earlier_result(site, name, out):
    if name == "evaluate":
        shutil.copytree(site / "run", out, ignore=shutil.ignore_patterns("model", "*.toml"))
    elif name in ("ingest", "train", "demo"):
        shutil.copytree(site / ("store" if name == "ingest" else "run"), out)
    elif name == "study":
        out.mkdir()
        (out / "results.csv").write_text("variant,hours,seed,auroc\n")
        (out / "trials.csv").write_text("of an earlier search")
    elif name != "simulate":
        out.write_text("earlier")
    if out.is_dir():
        (out / "mine.txt").write_text("mine")


@pytest.mark.parametrize("name", WRITERS)
def test_a_kill_leaves_the_old_result_or_the_new_and_the_next_run_clears_up(site, command, name):
    out, line = WRITERS[name]
    Path("work").mkdir()
    earlier_result(site, name, Path("work", out))
    old = content(Path("work", out))
    with every_moment() as copies:
        assert command(line)[0] == 0
    new = content(Path("work", out))

    messy = [copy for copy in copies if leftovers(copy)]
    mid_swap = [copy for copy in messy if old and not (copy / out).exists()]
    with chdir(shutil.copytree(random.Random(0).choice(mid_swap or messy), "again")):
        assert command(line)[0] == 0
        assert content(out) == new
        assert not leftovers()
    for copy in copies:
        assert content(copy / out) in (old, new, None)
        recover(copy)
        assert content(copy / out) in (old, new)
        assert not [path for scratch in copy.glob(".partial-*") for path in leftovers(scratch)]


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The address of PhysioNet 2012's files, with one patient in each set."""
    files = tmp_path / "mirror/challenge-2012/1.0.0"
    for number, name in enumerate("abc", 132_539):
        (files / f"set-{name}").mkdir(parents=True)
        values = f"Time,Parameter,Value\n00:00,RecordID,{number}\n00:07,HR,80\n"
        (files / f"set-{name}/{number}.txt").write_text(values)
        (files / f"Outcomes-{name}.txt").write_text(f"{OUTCOMES}\n{number},6,1,5,-1,0\n")
        shutil.make_archive(files / f"set-{name}", "gztar", files, f"set-{name}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("vitalnotes.sources.open_sets._CONNECTIONS", 1)  # so a copy is of a moment
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_killed_download_is_not_read_and_the_next_one_finishes_it(command, mirror):
    line = f"download physionet2012 out --mirror {mirror}"
    Path("work").mkdir()
    with every_moment() as copies:
        assert command(line)[0] == 0
    whole = content("work/out")
    assert vitalnotes.ingest("work/out", out="store").stays == 3

    for copy in copies:
        with chdir(copy):
            patients = len(list(Path().glob("out/set-*/*.txt")))
            if 0 < patients < 3:
                assert "download did not finish" in command("ingest out --out store")[1]
            assert command(line)[0] == 0
            held = {name: body for name, body in content("out").items() if ".partial" not in name}
            assert (held, leftovers()) == (whole, [])


@pytest.mark.parametrize("name", ["run", "store"])
def test_a_reader_finishes_a_replacement_that_was_killed_between_its_renames(site, name):
    shutil.copytree(site / name, f"work/{name}")
    Path("work", name, "mark").write_text("mine")
    with every_moment() as copies, atomic_folder(Path(name), marker="mark", overwrite=True) as new:
        shutil.copytree(site / name, new, dirs_exist_ok=True)
    [between] = [copy for copy in copies if not (copy / name).exists()]
    given = {"run": site / "run", "store": site / "store", name: between / name}
    assert len(vitalnotes.predict(given["run"], given["store"]))
    assert (between / name / "mark").read_text() == "mine"
    assert not leftovers(between)


def test_a_live_writer_is_left_alone_and_a_killed_one_is_cleared_up():
    script = """
from pathlib import Path
from vitalnotes.storage.atomic import atomic_file
with atomic_file(Path("theirs")) as partial:
    partial.write_text("patient data")
    print(flush=True)
    input()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as writer:
        writer.stdout.readline()
        with atomic_file(Path("ours")) as new:
            new.write_text("first")
        assert len(leftovers()) == 1
        writer.kill()
    with atomic_file(Path("ours")) as new:
        new.write_text("second")
    assert [path.name for path in Path().iterdir()] == ["ours"]
