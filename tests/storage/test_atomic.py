from pathlib import Path

import pytest

from vitalnotes.storage.atomic import atomic_file, atomic_folder


def test_a_failed_write_leaves_the_old_file():
    Path("table.csv").write_text("old")
    with pytest.raises(ZeroDivisionError), atomic_file(Path("table.csv")) as partial:
        partial.write_text("new") / 0
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("table.csv", "old")]


def test_a_failed_overwrite_leaves_the_old_folder():
    with atomic_folder(Path("run")) as folder:
        (folder / "mark").write_text("old")
    replacing = atomic_folder(Path("run"), marker="mark", overwrite=True)
    with pytest.raises(ZeroDivisionError), replacing as folder:
        (folder / "mark").write_text("new") / 0
    assert [str(path) for path in Path().rglob("*")] == ["run", "run/mark"]
    assert Path("run/mark").read_text() == "old"
