"""The notes paper's six models, on charts made by hand."""

import random
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from tests.models.test_inputs import PULSE, charts, rows
from tests.tiny_encoder import write_tiny_encoder
from vitalnotes.errors import InputError
from vitalnotes.models import find_model
from vitalnotes.models.hourly.series import hourly_series
from vitalnotes.models.model import Context, Examples
from vitalnotes.models.windows import Scaling
from vitalnotes.settings import make_settings
from vitalnotes.settings.layers import beneath
from vitalnotes.settings.notes_paper import MODELS

STAYS, HOURS = 400, 6
FILLER = ["Lungs clear.", "Skin warm.", "Family care plan unchanged.", "Resting.", "Urine clear."]
VARIANTS = {name: (name, {}) for name in MODELS} | {
    "chunks": ("crossmodal", {"network": {"attend_to_chunks": True}}),
    "deep": ("crossmodal", {"network": {"layers": 2, "kernel_hours": 3, "epochs": 1}}),
    "paper": ("crossmodal", {"preset": "paper", "network": {"epochs": 1}}),
}


def context(model, encoder, **options):
    options["network"] = {"width": 16, "epochs": 6} | options.get("network", {})
    defaults = beneath(model, "custom", options.get("preset"))
    options |= {"task": "custom", "model": model, "encoder": str(encoder)}
    return Context(make_settings(options, None, defaults), (), None)


def ward(sentences=3, hours=range(4, HOURS + 1)):
    """Target 0 shows only in the pulse, and target 1 only in one sentence of one note."""
    chance, cells, notes, labels = random.Random(0), [], [], []
    for stay in range(STAYS):
        fast, purulent = chance.random() < 0.4, chance.random() < 0.4
        cells += [(stay, hour, 0, chance.gauss(80 + 30 * fast, 5)) for hour in (1, 3)]
        telling = chance.choices(FILLER, k=sentences)
        telling[chance.randrange(sentences)] = "Purulent wound." if purulent else "Resting."
        notes += [(stay, 2, " ".join(telling)), (stay, 3, " ".join(chance.choices(FILLER, k=3)))]
        labels += [(fast, purulent)] * len(hours)
    scored = rows(*((stay, hour) for stay in range(STAYS) for hour in hours))
    examples = Examples(scored, scored.stay, np.array(labels, np.int8), None)
    part = np.digitize(scored.stay, [200, 240])
    return charts(cells, notes, STAYS), *(examples.take(part == one) for one in range(3))


def aurocs(model, data):
    test = data[3]
    return roc_auc_score(test.labels, model.logits(data[0], test.rows), average=None)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def data():
    return ward()


@pytest.fixture(scope="module")
def fitted(encoder, data):
    @cache
    def fit(variant):
        name, options = VARIANTS[variant]
        return find_model(name).fit(*data[:3], context(name, encoder, **options))

    return fit


def test_an_hours_inputs_worked_out_by_hand():
    scaling = Scaling(columns=(PULSE,), centres=[80], spreads=[10], as_benchmark=False)
    series = hourly_series(charts([(0, 2, 0, 90), (0, 3, 0, 70)]), np.array([4]), scaling)
    one, stale = np.arcsinh(1), np.exp(-1 / 12)
    expected = [
        # value, its size, measured now, ever, freshness, change from the mean so far, time
        [0, 0, 0, 0, 0, 0, np.log(1 / 24)],
        [one, one, 1, 1, 1, 0, np.log(2 / 24)],
        [-one, one, 1, 1, 1, -one, np.log(3 / 24)],
        [-one, one, 0, 1, stale, -one, np.log(4 / 24)],
    ]
    assert series.packed(np.arange(1)).numpy() == pytest.approx(np.array(expected), abs=2e-3)


@pytest.mark.parametrize("variant", [*MODELS, "chunks"])
def test_a_model_learns_from_the_halves_that_it_has_and_no_other(fitted, data, variant):
    has = not variant.endswith("-notes"), variant not in ("lstm", "crossmodal-series")
    for present, auroc in zip(has, aurocs(fitted(variant), data), strict=True):
        assert auroc > 0.95 if present else abs(auroc - 0.5) < 0.15
    assert ("heart_rate" in fitted(variant).variables, "notes" in fitted(variant).variables) == has


def test_one_sentence_in_a_long_note_is_learnt_from_one_row_a_stay(encoder):
    data = ward(sentences=100, hours=[HOURS])
    model = find_model("crossmodal").fit(*data[:3], context("crossmodal", encoder))
    assert aurocs(model, data).min() > 0.95


EVENTS = st.tuples(
    st.dictionaries(st.integers(1, 12), st.integers(30, 200), max_size=6),
    st.lists(st.tuples(st.integers(1, 12), st.sampled_from([*FILLER, "", "Pain. Fever."]))),
)


def charted(*stays):
    cells = [(s, hour, 0, v) for s, (pulse, _) in enumerate(stays) for hour, v in pulse.items()]
    notes = [(s, *note) for s, (_, written) in enumerate(stays) for note in sorted(written)]
    return charts(cells, notes, len(stays))


@pytest.mark.parametrize("variant", VARIANTS)
@settings(max_examples=12)
@given(stay=EVENTS, other=EVENTS, hour=st.integers(1, 11))
def test_nothing_after_an_hour_and_no_other_stay_changes_it(fitted, variant, stay, other, hour):
    model = fitted(variant)
    past = {h: v for h, v in stay[0].items() if h <= hour}, [n for n in stay[1] if n[0] <= hour]
    alone = model.logits(charted(past), rows((0, hour)))
    every_hour = rows(*((s, h) for s, last in enumerate([40, 12]) for h in range(1, last + 1)))
    together = model.logits(charted(other, stay), every_hour)
    assert together[40 + hour - 1] == pytest.approx(alone[0], abs=1e-4)


@pytest.mark.parametrize("variant", ["chunks", "lstm+notes"])
def test_a_stay_of_a_year_gives_each_hour_what_it_gives_alone(fitted, variant):
    year = range(1, 365 * 24 + 1)
    stay = charted(({h: 60 + h % 50 for h in year}, [(h, "Pain. Fever.") for h in year[5::12]]))
    whole = fitted(variant).logits(stay, rows(*((0, hour) for hour in year)))
    for hour in (3, 30, 7000):
        alone = fitted(variant).logits(stay, rows((0, hour)))
        assert whole[hour - 1] == pytest.approx(alone[0], abs=1e-3)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_saved_model_scores_as_the_trained_one(fitted, data, variant):
    model, scored = fitted(variant), data[3].rows
    model.save(Path())
    saved = find_model(VARIANTS[variant][0]).load(Path(), model.context)
    trained = model.logits(data[0], scored)
    assert saved.logits(data[0], scored) == pytest.approx(trained, abs=1e-4)
    assert saved.logits(data[0], scored.take([4])) == pytest.approx(trained[[4]], abs=1e-4)


def test_the_same_seed_gives_the_same_model(fitted, data):
    first, scored = fitted("deep"), data[3].rows
    second = find_model("crossmodal").fit(*data[:3], first.context)
    assert np.array_equal(first.logits(data[0], scored), second.logits(data[0], scored))


def test_attention_names_its_notes_or_chunks_and_is_zero_before_them(fitted):
    stay = charts(notes=[(0, 1, ""), (0, 2, "Pain. Fever."), (0, 3, "Alert."), (0, 9, "Worse.")])
    hours = rows((0, 1), (0, 2), (0, 3))
    for variant, texts in [
        ("crossmodal", ["Pain. Fever.", "Alert."]),
        ("chunks", ["Pain.", "Fever.", "Alert."]),
    ]:
        *places, weights = fitted(variant).note_attention(stay, hours)
        assert [stay.notes.text[n][a:b].strip() for n, a, b in zip(*places, strict=True)] == texts
        assert weights.sum(axis=1) == pytest.approx([0, 1, 1])
        assert weights[1, -1] == 0 < weights[2, -1]
        assert fitted(variant).note_attention(charts(), hours).weights.shape == (3, 0)
    assert fitted("lstm+notes").note_attention(stay, hours) is None
    assert fitted("crossmodal-series").note_attention(stay, hours) is None


def test_data_without_notes_loads_no_encoder_and_is_refused_by_a_model_of_notes_alone(data):
    silent = replace(data[0], notes=data[0].notes.take(slice(0)))
    model = find_model("crossmodal").fit(silent, *data[1:3], context("crossmodal", "absent"))
    assert model.note_encoder() is None
    assert aurocs(model, data)[0] > 0.95
    with pytest.raises(InputError, match="nothing that this model reads"):
        find_model("lstm-notes").fit(silent, *data[1:3], context("lstm-notes", "absent"))


@pytest.mark.parametrize("name", ["crossmodal", "lstm+notes"])
def test_batches_in_which_no_stay_has_a_note_are_trained_on(encoder, data, name):
    few = replace(data[0], notes=data[0].notes.take(slice(2)))
    model = find_model(name).fit(few, *data[1:3], context(name, encoder))
    assert aurocs(model, (few, *data[1:]))[0] > 0.95


def test_fine_tuning_is_refused(encoder, data):
    tuning = context("crossmodal", encoder, network={"fine_tune": True})
    with pytest.raises(InputError, match="tunes no encoder"):
        find_model("crossmodal").fit(*data[:3], tuning)


def test_another_encoder_is_refused(fitted, data):
    fitted("crossmodal").save(Path())
    other = context("crossmodal", write_tiny_encoder("other", seed=1))
    with pytest.raises(InputError, match="not the encoder"):
        find_model("crossmodal").load(Path(), other).logits(data[0], data[3].rows)


def test_the_preset_has_the_papers_sizes(encoder, data):
    options = {"preset": "paper", "network": {"width": None, "epochs": 1}}
    model = find_model("crossmodal").fit(*data[:3], context("crossmodal", encoder, **options))
    *_, end, _ = model.note_attention(charts(notes=[(0, 1, "Is it?")]), rows((0, 1)))
    assert end.tolist() == [6], "cleaning would have left nothing of this note"
    assert model.network.series.now.weight.shape == (64, 42)
    assert model.network.notes.linear.weight.shape == (64, model.note_encoder().width + 1)
