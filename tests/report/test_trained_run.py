"""The report of a real training, on a hospital whose names hold HTML."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import vitalnotes
from tests.browser import LAPTOP, PHONE, opened, scrolls_sideways
from tests.hospitals import at, note, reading, stay, write_tables
from vitalnotes.api.checking import checked_settings
from vitalnotes.api.preparing import prepare
from vitalnotes.training.results import standing_cautions

SITE, VARIABLE, CATEGORY = "<script>alert(1)</script>", "<img src=//x>", "<svg onload=x()>"
SECTIONS = "cohort patients metrics curves thresholds decision gain groups importance trials"
SECTIONS += " missing checks use method"


def train(home, data, out, **options):
    quick = {"task": "custom", "model": "boosted", "boosted": {"rounds": 30, "learning_rate": 0.2}}
    return vitalnotes.train(home / data, out=home / out, cache=home / "cache", **quick | options)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home, random = tmp_path_factory.mktemp("home"), np.random.default_rng(0)
    ids, ill = [f"QZ{number}" for number in range(300)], random.random(300) < 0.35
    tables = {
        "stays": [
            stay(one, 30 + number % 40, site=[SITE, "West"][number % 2], age=30 + number % 50)
            for number, one in enumerate(ids)
        ],
        "measurements": [
            reading(2, random.normal(80 + 8 * sick, 10), variable, stay_id=one)
            for one, sick in zip(ids, ill, strict=True)
            for variable in ("heart_rate", VARIABLE)
        ],
        "labels": [{"stay_id": i, "label": int(sick)} for i, sick in zip(ids, ill, strict=True)],
    }
    texts = np.where(random.random(300) < 0.1 + 0.7 * ill, "Mottled knees.", "Ate porridge.")
    notes = [note(3, text, CATEGORY, stay_id=i) for i, text in zip(ids, texts, strict=True)]
    write_tables(home / "series", **tables)
    write_tables(home / "both", **tables, notes=notes)
    return home


@pytest.fixture(scope="module")
def run(home):
    return train(home, "both", "run")


def sections(run):
    return re.findall(r'<section id="(\w+)"', run.report.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("baseline", "data", "model"),
    [("clock", "both", "clock"), ("series_alone", "series", "boosted")],
)
def test_a_gain_is_what_compare_gives_for_a_run_of_its_own(home, run, baseline, data, model):
    other = train(home, data, baseline, model=model)
    [compared] = vitalnotes.compare(other.folder, run.folder)["differences"].values()
    gain = json.loads((run.folder / "metrics.json").read_text())["gain"][baseline]["difference"]
    for metric in ("auroc", "average_precision", "brier"):
        assert gain[metric] == pytest.approx(compared[metric])
    assert gain["auroc"]["low"] > 0
    assert baseline not in other.metrics["gain"]


def test_the_report_and_metrics_hold_no_id_note_text_or_path(home, run):
    for name in ("report.html", "metrics.json"):
        text = re.sub(r'"data:[^"]*', "", (run.folder / name).read_text(encoding="utf-8"))
        assert not re.search(r"QZ\d|(?i:mottled|porridge)|\b(nan|NaN|None)\b", text)
        assert str(home) not in text


def test_stays_that_ended_before_the_hour_are_counted_however_few(home):
    tables = "stays", "measurements", "labels"
    data = {name: pd.read_csv(home / f"series/{name}.csv", dtype=str) for name in tables}
    data["stays"].loc[0, "discharge_time"] = at(20)
    records, samples, settings = prepare(
        data, checked_settings({"task": "custom"}, None), "cache", labelled=True
    )
    cautions = standing_cautions(settings, {}, records, samples)
    assert any(one.startswith("1 of the 300 stays ended before hour 24") for one in cautions)


def test_an_evaluation_leaves_out_what_only_training_can_tell(home, run):
    tested = vitalnotes.evaluate(run.folder, home / "both", out="out", cache=home / "cache")
    assert sections(run) == SECTIONS.split()
    assert set(sections(run)) - set(sections(tested)) == {"gain", "importance", "trials", "checks"}
    assert tested.metrics["other_thresholds"] == run.metrics["other_thresholds"]
    assert tested.metrics["patients"]["tested"] == run.metrics["patients"]["test"]


def test_in_a_browser_links_lead_figures_save_and_names_stay_text(run):
    with opened(run.report, LAPTOP) as page:
        page.get_by_role("link", name="Subgroups").click()
        assert abs(page.locator("#groups").bounding_box()["y"]) < 100
        assert SITE in page.inner_text("#groups")
        for name in (VARIABLE, CATEGORY):
            assert name in page.inner_text("#missing")
            assert name in page.text_content("#importance")
        assert page.locator("script, img, [onload]").count() == 0

        saved = []
        for link in page.locator("a.save").all():
            with page.expect_download() as download:
                link.click()
            assert ElementTree.parse(download.value.path()).getroot().tag.endswith("}svg")
            saved.append(download.value.suggested_filename)
        assert len(set(saved)) == page.locator("figure").count() == 7

        assert not scrolls_sideways(page)
        page.set_viewport_size({"width": PHONE, "height": 800})
        assert not scrolls_sideways(page)
        page.emulate_media(media="print")
        assert not page.locator("nav").is_visible()
