import errno
import os
from os import fsync
from pathlib import Path

import pytest

from vitalnotes import InputError
from vitalnotes.storage.atomic import atomic_file, atomic_folder


@pytest.fixture
def flushes(monkeypatch):
    """For each flushed inode, what `out` or its mark then held."""
    seen = {}

    def flush(descriptor):
        fsync(descriptor)
        held = [path.read_text() for path in map(Path, ("out", "out/mark")) if path.is_file()]
        seen[os.fstat(descriptor).st_ino] = held

    monkeypatch.setattr(os, "fsync", flush)
    return seen


def test_a_file_is_on_the_disk_before_it_takes_its_name_and_the_name_after(flushes):
    Path("out").write_text("old")
    with atomic_file(Path("out")) as new:
        new.write_text("new")
    assert flushes == {Path("out").stat().st_ino: ["old"], Path().stat().st_ino: ["new"]}


def test_all_of_a_folder_is_on_the_disk_before_the_old_one_makes_way(flushes):
    Path("out").mkdir()
    for name in ("mark", "mine"):
        Path("out", name).write_text("old")
    with atomic_folder(Path("out"), marker="mark", overwrite=True) as new:
        (new / "model").mkdir()
        for name in ("mark", "model/weights"):
            (new / name).write_text("new")
    before = {path.stat().st_ino: ["old"] for path in Path().rglob("*")}
    assert (len(before), flushes) == (5, before | {Path().stat().st_ino: ["new"]})


def write_where_flushing_fails(monkeypatch, code):
    def fail(descriptor):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fail)
    with atomic_file(Path("out")) as new:
        new.write_text("new")


def test_a_quota_that_shows_only_on_flushing_keeps_the_old_file(monkeypatch):
    Path("out").write_text("old")
    with pytest.raises(InputError, match="out: it could not be written"):
        write_where_flushing_fails(monkeypatch, errno.EDQUOT)
    assert Path("out").read_text() == "old"


def test_a_file_system_that_cannot_flush_is_still_written_to(monkeypatch):
    write_where_flushing_fails(monkeypatch, errno.EINVAL)
    assert Path("out").read_text() == "new"
