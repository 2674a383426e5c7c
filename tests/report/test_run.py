import re
from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from tests.evaluation.examples import calibrated, measure, scored
from vitalnotes.report import RunSummary, write_run_report
from vitalnotes.tasks.samples import Step
from vitalnotes.training.results import measured


def page(predictions=None, **changes):
    predictions = predictions or scored(*calibrated(300))
    fields = {
        "task": "sepsis",
        "question": "Will this stay be coded as sepsis?",
        "model": "boosted",
        "protocol": "safe",
        "cohort": [Step("All stays", 2520, 1841), Step("Adults", 1500, 1400)],
        "splits": {"test": {"patients": 300, "stays": 301, "samples": 302, "positives": 77}},
        "metrics": measure(predictions, seed=0),
        "scored": predictions,
        "target_names": {},
        "thresholds": [0.5] * len(predictions.targets),
        "cautions": [],
        "method": {"seed": "0"},
    }
    write_run_report(Path("report.html"), RunSummary(**fields | changes))
    return Path("report.html").read_text(encoding="utf-8")


def test_the_page_gives_the_result_the_counts_and_three_curves():
    auroc = measure(scored(*calibrated(300)), seed=0)["auroc"]
    html = page()
    assert (
        "AUROC is {value:.3f}</strong> (95% interval {low:.3f} to {high:.3f})".format(**auroc)
        in html
    )
    assert "Adults</th><td>1,020</td><td>1,500</td><td>1,400</td>" in html
    assert "Test</th><td>300</td><td>301</td><td>302</td><td>77</td>" in html
    assert html.count("<svg") == 3
    assert "research software, not a medical device" in html
    assert "paper protocol" not in html
    assert "Cautions" not in html


def test_the_page_refers_only_to_itself():
    html = page()
    ids = re.findall(r' id="([^"]+)"', html)
    references = re.findall(r'(?:href="|src="|url\()([^")]+)', html)
    assert len(ids) == len(set(ids))
    assert {to for to in references if not to.startswith("data:")} <= {f"#{name}" for name in ids}
    assert "<script" not in html


def test_the_bytes_are_the_same_whatever_the_users_plot_settings():
    first = page()
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert page() == first


def test_the_paper_protocol_is_the_first_thing_said():
    text = re.sub(r"<[^>]+>", "", page(protocol="paper").split("<body>")[1]).strip()
    assert text.startswith("This run used the paper protocol, which lets later information in.")
    assert "only for comparing with published tables" in text


def test_users_text_stays_text():
    text = r"<script>x</script> $\frac$ {{ 1 }} µ"
    html = page(
        scored(*calibrated(300, targets=2)),
        **dict.fromkeys(["task", "question", "model", "protocol"], text),
        cohort=[Step(text, 1, 1)],
        target_names={"t0": text},
        cautions=[text],
        method={text: text},
    )
    assert "<script" not in html
    assert html.count(r"&lt;script&gt;x&lt;/script&gt; $\frac$ {{ 1 }} µ") == 11


def test_several_targets_get_a_table_that_names_those_left_out():
    labels, probabilities = calibrated(300, targets=3)
    labels[:, 1] = False
    html = page(scored(labels, probabilities), target_names={"t1": "Shock"})
    assert "macro AUROC is" in html
    assert "Micro AUROC" in html
    assert "only one class in the test set: Shock." in html
    assert re.search(r"Shock <span.*<td>0</td><td>\u2013</td>", html)


def test_utility_is_shown_where_there_are_gains():
    labels, probabilities = calibrated(300)
    assert "Utility" in page(scored(labels, probabilities, gains=np.where(labels[:, 0], 1, -0.05)))


def test_a_weak_test_brings_its_own_cautions():
    html = page(scored([1, 1] + [0] * 10, [0.2] * 12))
    for caution in ["better than chance", "Fewer than 20", "drew only one class", "given as 0"]:
        assert caution in html


def test_resamples_that_all_agree_are_not_shown_as_certainty():
    html = page(scored([0, 1] * 6, [0.1, 0.9] * 6))
    assert "AUROC is 1.000</strong> (95% interval undefined)" in html
    assert "1.000 to 1.000" not in html


@pytest.mark.parametrize(("labels", "patients"), [([0, 0, 0], [1, 2, 3]), ([0, 0, 1], [1, 1, 1])])
def test_what_cannot_be_measured_is_called_undefined(labels, patients):
    html = page(scored(labels, [0.1, 0.2, 0.9], patients))
    assert "undefined" in re.search(r'class="result">.*?</p>', html, re.DOTALL)[0]
    assert "Not every curve can be drawn" in html
    assert not re.search(r"\b(nan|None)\b", html)


def bar(name):
    return {"name": name, "size": 0.3, "low": 0.2, "high": 0.4, "stays": 30}


def test_a_saved_figure_is_whole_svg_with_any_name_as_text():
    name = '<b id="x">$\\x$ 乳酸\x07'
    html = page(explanations={"stays": 40, "method": "", "variables": [bar("sbp"), bar(name)]})
    saved = re.search(r'download="variables.svg" href="[^,]+,([^"]+)', html)[1]
    texts = [text.strip() for text in ElementTree.fromstring(b64decode(saved)).itertext()]
    assert {"Systolic pressure", name[:-1], "Mean change in log-odds"} <= set(texts)
    assert "<b " not in html


def test_the_check_of_explanations_says_which_rankings_beat_chance():
    trial = {"removed": "notes", "stays": 40, "moved": 0.5, "at_random": 0.2, "high": 0.4}
    trials = [
        trial | {"ranking": "contribution", "low": 0.1, "passed": True},
        trial | {"ranking": "cross-attention", "low": -0.1, "passed": False},
    ]
    html = page(explanations={"trials": trials, "advice": "Trust the first.", "method": ""})
    assert re.search(r"by contribution.*\+0.300 .*\+0.100 to \+0.400.*Yes", html)
    assert re.search(r"by cross-attention.*Not shown", html)
    assert "Trust the first." in html


def test_a_subgroup_without_positives_is_shown_and_a_column_of_ids_is_not():
    labels, probabilities = calibrated(100)
    labels[:20] = False
    predictions = scored(labels, probabilities)
    columns = {
        "ward": np.array(["well"] * 20 + ["ill"] * 78 + ["annex"] * 2),
        "record": np.array([f"MRN{number}" for number in range(100)]),
    }
    html = page(predictions, groups=measured(predictions, {}, columns, 0)["groups"])
    assert 'well <span class="quiet">one class</span></th><td>20</td><td>0 ' in html
    assert "fewer than 5 patients: annex." in html
    assert "fewer than 5 patients: 100 of the groups." in html
    assert "MRN" not in html


@pytest.mark.parametrize(
    ("better", "verdict"),
    [(1, "The model ranks better than"), (-1, "The model ranks worse than"), (0, "does not show")],
)
def test_a_gain_is_claimed_only_where_its_interval_shows_it(better, verdict):
    labels, risks = calibrated(300)
    model, other = scored(labels, risks), scored(labels, 1 - risks if better else risks)
    model, other = (other, model) if better < 0 else (model, other)
    gain = measured(model, {"series_alone": other}, {}, 0)["gain"]
    assert verdict in page(model, gain=gain).split('id="gain"')[1].split("</section>")[0]
