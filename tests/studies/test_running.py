import csv
import sys
from pathlib import Path

import pytest

import vitalnotes
from vitalnotes import InputError
from vitalnotes.cli import main
from vitalnotes.storage.cache import Cache
from vitalnotes.studies import bench, work
from vitalnotes.studies.turns import take_turn

GRID = 'task = "sepsis"\nseeds = 2\n[grid]\nmodel = ["clock", "boosted"]\n'


@pytest.fixture
def grid():
    Path("grid.toml").write_text(GRID)
    return "grid.toml"


@pytest.fixture
def fits(monkeypatch):
    """The model and seed of each fit. `fits.before` may stop one."""

    class Fits(list):
        before = staticmethod(lambda settings: None)

    def fit(charts, division, settings, *rest):
        seen.before(settings)
        seen.append((settings.model, settings.seed))
        return fit_on_charts(charts, division, settings, *rest)

    seen, fit_on_charts = Fits(), work.fit_on_charts
    monkeypatch.setattr(work, "fit_on_charts", fit)
    return seen


def lines_of(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_line_is_what_train_gives_for_that_seed(study, grid, site, shared):
    study(grid, hours=12, note_types=["Nursing"])
    lines = lines_of("study/results.csv")
    assert list(lines[0])[:4] == ["variant", "hours", "seed", "auroc"]
    assert [(line["variant"], line["hours"], line["seed"]) for line in lines] == [
        (model, "12", seed) for model in ("clock", "boosted") for seed in "01"
    ]
    options = {"task": "sepsis", "model": "boosted", "hours": 12, "note_types": ["Nursing"]}
    run = vitalnotes.train(site / "store", out="run", seed=1, **options, **shared)
    for metric in list(lines[-1])[3:]:
        assert float(lines[-1][metric]) == pytest.approx(run.metrics["test"][metric]["value"])


def test_a_stopped_study_resumes_and_charts_are_built_once(study, grid, fits, monkeypatch):
    def stop(settings):
        if len(fits) == 3:
            raise KeyboardInterrupt

    fits.before = stop
    with pytest.raises(KeyboardInterrupt):
        study(grid)
    assert not Path("study").exists()
    assert study(grid, dry_run=True).to_do == 1

    built, read_charts = [], bench.read_charts
    monkeypatch.setattr(bench, "read_charts", lambda *a: built.append(1) or read_charts(*a))
    fits.before = lambda _: None
    assert len(study(grid, seeds=3).results) == 6
    assert fits[3:] == [("clock", 2), ("boosted", 1), ("boosted", 2)]
    assert built == [1]


def test_a_damaged_scorecard_or_another_setting_is_run_again(study, grid, fits):
    first = study(grid, model="boosted", seeds=1).results
    [scores] = Path(".vitalnotes/runs").glob("*/scores.npz")
    scores.write_bytes(scores.read_bytes()[:-30])
    assert study(grid, "again", model="boosted", seeds=1).results == first
    study(grid, "paper", model="boosted", seeds=1, protocol="paper")
    assert len(fits) == 3


def test_a_failed_run_is_reported_without_its_message_and_the_rest_finish(study, grid, fits):
    def fail(settings):
        if (settings.model, settings.seed) == ("clock", 1):
            raise ValueError("Mrs Patient")

    fits.before = fail
    result = study(grid)
    assert len(lines_of("study/results.csv")) == 3
    assert list(result.failures.values()) == [["clock, sepsis at hour 24, seed 1"]]
    page = result.report.read_text()
    assert "(1 of 2 seeds)" in page
    assert "Mrs Patient" not in page + Path("study/failures.txt").read_text()

    fits.before = lambda _: None
    assert not study(grid).failures
    assert not Path("study/failures.txt").exists()
    with pytest.raises(InputError, match="--overwrite"):
        study(grid)


def test_a_users_own_results_are_never_replaced(study, grid):
    Path("study").mkdir()
    Path("study/results.csv").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        study(grid, overwrite=True)


def test_a_dry_run_counts_without_an_encoder_and_fits_nothing(study, fits):
    estimate = study("sepsis-baselines", hours=[12, 24], encoder="./absent", dry_run=True)
    assert (estimate.runs, estimate.to_do) == (70, 70)
    assert estimate.seconds > 0
    assert not fits
    assert not Path("study").exists()


def test_the_command_exits_1_when_some_runs_fail(site, monkeypatch, capsys):
    Path("grid.toml").write_text('task = "decompensation"\n[grid]\nmodel = ["clock", "ptsm"]')
    line = f"vitalnotes study grid.toml {site / 'store'} --out study --seeds 1 --workers 1"
    monkeypatch.setattr(sys, "argv", line.split())
    with pytest.raises(SystemExit, match="1"):
        main()
    printed = capsys.readouterr()
    assert "AUROC" in printed.out
    assert "Failed (ptsm, decompensation, seed 0): --model ptsm" in printed.err


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ('task = "sepsis"', {}, "no .grid."),
        ('task = "sepsis"\n[grid]\nmodel = "clock"', {}, "grid.model: it is not a list"),
        ('task = "sepsis"\n[grid]\nnetwork.widht = [8]', {}, "grid.toml: network.widht"),
        ('task = "sepsis"\n[variants."=1+1"]', {}, "not allowed as a name"),
        (GRID, {"variants": "trees"}, "Choose one of: clock, boosted"),
        (GRID, {"seeds": 0}, "--seeds"),
        (GRID, {"task": "phenotyping", "hours": 24}, "--hours: the phenotyping task"),
    ],
)
def test_a_mistake_is_named_before_the_data_is_read(study, text, options, message):
    Path("grid.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        study("grid.toml", data="absent", **options)


def test_runs_take_the_gpu_that_is_free():
    cache, gpus = Cache(Path("cache")), ["cuda:0", "cuda:1"]
    with take_turn(gpus, cache) as first, take_turn(gpus, cache) as second:
        assert [first, second] == gpus
    with take_turn(gpus, cache) as again, take_turn([], cache) as none:
        assert (again, none) == ("cuda:0", None)
