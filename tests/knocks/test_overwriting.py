import shutil
from itertools import product
from pathlib import Path

import pytest

from tests.knocks.site import WRITERS, content
from vitalnotes import InputError
from vitalnotes.storage.atomic import atomic_file, atomic_folder


@pytest.mark.parametrize("name", ["ingest", "train", "evaluate", "study", "demo"])
def test_another_programs_results_are_never_replaced(command, name):
    Path("out").mkdir()
    for file in ("metrics.json", "predictions.csv", "results.csv", "config.toml"):
        Path("out", file).write_text('{"test": 0.9}')
    before = content("out")
    code, said = command(WRITERS[name][1])
    assert (code, "holds other files" in said, content("out")) == (2, True, before)


@pytest.mark.parametrize(
    ("name", "file"),
    [
        *product(["compare", "audit", "explain"], ["metrics.json", "model/model.json"]),
        *product(["cohort", "features", "predict"], ["predictions.csv"]),
        ("explain", "report.html"),
    ],
)
def test_no_runs_own_files_are_an_output(site, command, name, file):
    shutil.copytree(site / "run", "other")
    assert "the run's own files" in command(f"{WRITERS[name][1]} --out other/{file}")[1]
    assert content("other") == content(site / "run")


def test_the_users_links_folders_and_permissions_outlive_an_overwrite():
    Path("run/plots/mark").mkdir(parents=True)
    Path("run/mark").write_text("old")
    Path("run/raw").symlink_to("/not/mounted")
    Path("run").chmod(0o750)
    with atomic_folder(Path("run"), marker="mark", overwrite=True) as folder:
        (folder / "mark").write_text("new")
    assert (Path("run/mark").read_text(), Path("run/plots/mark").is_dir()) == ("new", True)
    assert Path("run/raw").readlink() == Path("/not/mounted")
    assert Path("run").stat().st_mode & 0o777 == 0o750


def test_a_private_file_stays_private_and_a_link_is_written_through():
    Path("today.csv").touch(0o600)
    Path("latest.csv").symlink_to("today.csv")
    with atomic_file(Path("latest.csv")) as partial:
        partial.write_text("new")
    assert Path("today.csv").read_text() == "new"
    assert Path("today.csv").stat().st_mode & 0o777 == 0o600


def test_the_working_folder_is_refused_before_any_work():
    with pytest.raises(InputError, match="Name a folder inside it"), atomic_folder(Path()):
        pytest.fail("The work began.")
