"""The nine fusion models, on charts with signal planted in the series, the notes or both."""

import gc
import json
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file
from sklearn.metrics import roc_auc_score

from tests.models.test_inputs import charts, examples, rows
from tests.tiny_encoder import write_tiny_encoder
from vitalnotes.errors import InputError
from vitalnotes.models import find_model
from vitalnotes.models.fusion.joined import join_notes
from vitalnotes.models.model import Context, EncodesNotes
from vitalnotes.settings import make_settings
from vitalnotes.settings.layers import beneath
from vitalnotes.settings.sepsis_paper import MODELS
from vitalnotes.storage.cache import Cache
from vitalnotes.text.encoder import Encoder, load_encoder
from vitalnotes.text.tuning import TunableEncoder

STAYS = 240
TRAIN, VALIDATION, TEST = np.split(np.arange(STAYS), [100, 130])
FILLER = ["Lungs clear.", "Skin warm.", "Family care plan unchanged.", "Resting.", "Urine clear."]
QUICK = {
    **{"layers": 1, "width": 16, "hidden_units": 16, "word_width": 16, "buckets": 500},
    **{"epochs": 3, "learning_rate": 1e-2, "batch_size": 16, "average_weights": False},
}
TUNED = {"fine_tune": True, "sequence_length": 256, "encoder_rate_share": 0.2}


def ward():
    """Target 0 shows only in the pulse, and target 1 only in the notes. Some stays have none."""
    random = np.random.default_rng(0)
    labels = random.integers(0, 2, (STAYS, 2))
    cells, notes = [], []
    for stay, (fast, purulent) in enumerate(labels):
        cells += [(stay, hour, 0, random.normal(80, 5) + 40 * fast * (hour > 1)) for hour in (1, 3)]
        if purulent or stay % 4:
            notes.append((stay, 1, f"{random.choice(FILLER)} Seen by name{stay % 60}x."))
            notes.append((stay, 3, "Purulent wound." if purulent else "Alert patient."))
    everyone = examples(labels)
    everyone.rows.hour[::3] = 5
    return charts(cells, notes, STAYS), everyone


CHARTS, EVERYONE = ward()


def context(model, preset=None, **network):
    options = {"task": "sepsis", "model": model, "encoder": str(write_tiny_encoder("encoder"))}
    defaults = beneath(model, "sepsis", preset)
    settings = make_settings(options | {"network": QUICK | network}, None, defaults)
    return Context(settings, ("sepsis",), None)


def fit(model, of=CHARTS, **options):
    splits = EVERYONE.take(TRAIN), EVERYONE.take(VALIDATION)
    return find_model(model).fit(of, *splits, context(model, **options))


def aurocs(model):
    test = EVERYONE.take(TEST)
    return roc_auc_score(test.labels, model.logits(CHARTS, test.rows), average=None)


def reloaded(model, folder):
    folder.mkdir()
    model.save(folder)
    return find_model(model.context.settings.model).load(folder, model.context)


def without_notes(of):
    return replace(of, notes=of.notes.take(np.arange(0)))


@pytest.mark.parametrize(
    ("name", "network"),
    [(name, {}) for name in MODELS] + [("gru+cnm", TUNED), ("cnm", {"sequence_length": 256})],
)
def test_a_model_learns_its_halves_and_scores_the_same_saved_alone_or_early(
    name, network, tmp_path, monkeypatch
):
    model = fit(name, **network)
    for auroc, has_half in zip(aurocs(model), (name != "cnm", name != "ptsm"), strict=True):
        assert auroc > 0.95 if has_half else 0.35 < auroc < 0.65

    monkeypatch.setitem(sys.modules, "gensim", None)
    saved = reloaded(model, tmp_path / "model")
    assert {path.suffix for path in (tmp_path / "model").iterdir()} == {".json", ".safetensors"}
    test = EVERYONE.take(TEST).rows
    trained = model.logits(CHARTS, test)
    assert saved.logits(CHARTS, test) == pytest.approx(trained, abs=1e-3)
    alone = [saved.logits(CHARTS, test.take([row]))[0] for row in range(12)]
    assert np.array(alone) == pytest.approx(trained[:12], abs=1e-3)

    cells, notes = (part.take(part.hour <= 2) for part in (CHARTS.cells, CHARTS.notes))
    early = saved.logits(replace(CHARTS, cells=cells, notes=notes), rows((1, 2)))
    assert saved.logits(CHARTS, rows((1, 2), (1, 3)))[:1] == pytest.approx(early, abs=1e-3)

    silent = test.take(~np.isin(test.stay, CHARTS.notes.stay))
    assert saved.logits(without_notes(CHARTS), silent) == pytest.approx(
        trained[np.isin(test.stay, silent.stay)], abs=1e-3
    )


@pytest.mark.parametrize("name", ["ptsm+word2vec", "ptsm+fasttext", "ptsm+elmo"])
def test_a_word_model_is_the_same_whatever_rare_words_and_other_patients_say(name, tmp_path):
    texts = np.array([text.replace("name", "surname") for text in CHARTS.notes.text], object)
    texts[CHARTS.notes.stay >= len(TRAIN)] = "Only other patients have mottled skin."
    other = replace(CHARTS, notes=CHARTS.notes._replace(text=texts))
    files = []
    for number, of in enumerate((CHARTS, other)):
        (folder := tmp_path / str(number)).mkdir()
        fit(name, of, epochs=1).reader.save(folder)
        files.append({path.name: path.read_bytes() for path in folder.iterdir()})
    assert files[0] == files[1]
    if "words.json" in files[0]:
        assert "purulent" in json.loads(files[0]["words.json"])


def test_series_hours_hides_later_values_but_not_later_notes():
    series, notes = aurocs(fit("ptsm+cnm", series_hours=1))
    assert 0.35 < series < 0.65
    assert notes > 0.95


def test_the_tuned_encoder_travels_with_the_model_and_keeps_its_word_pieces(tmp_path):
    model = fit("cnm", **TUNED, epochs=1)
    expected = model.logits(CHARTS, EVERYONE.rows)
    saved = reloaded(model, tmp_path / "model")
    before, after = (load_file(f"{folder}/model.safetensors") for folder in ("encoder", "model"))
    unchanged = {name for name in before if np.array_equal(before[name], after[name])}
    assert "embeddings.word_embeddings.weight" in unchanged
    assert not any("dense" in name for name in unchanged)

    shutil.rmtree("encoder")
    assert saved.logits(CHARTS, EVERYONE.rows) == pytest.approx(expected, abs=1e-3)
    assert isinstance(saved, EncodesNotes)
    assert saved.note_encoder().folder == tmp_path / "model"
    assert "fine-tuned" in saved.method["Encoder"]
    assert "can memorise" in saved.method["Privacy"]


def test_a_tuned_copy_leaves_the_cache_with_its_model_and_so_does_one_left_by_a_kill(tmp_path):
    cache = Cache(tmp_path / "cache")
    splits = EVERYONE.take(TRAIN[:16]), EVERYONE.take(VALIDATION)
    own = replace(context("cnm", **TUNED, epochs=1), cache=cache)
    model = find_model("cnm").fit(CHARTS, *splits, own)
    held = model.reader.tuned.parent
    shutil.copytree(held, held.with_name(f"{held.name}-killed"))
    later = model.reader.after_tuning(TunableEncoder(model.reader.encoder))
    assert len(list(cache.folder("tuned").rglob("*.safetensors"))) == 2
    del model, later
    gc.collect()
    assert [path.name for path in cache.folder("tuned").iterdir()] == [".gitignore"]


def test_a_second_fit_encodes_no_joined_notes(tmp_path, monkeypatch):
    splits = EVERYONE.take(TRAIN), EVERYONE.take(VALIDATION)
    own = replace(context("cnm", sequence_length=16, epochs=1), cache=Cache(tmp_path / "cache"))
    first = find_model("cnm").fit(CHARTS, *splits, own)
    monkeypatch.delattr(Encoder, "encode")
    second = find_model("cnm").fit(CHARTS, *splits, own)
    assert np.array_equal(*(model.logits(CHARTS, splits[0].rows) for model in (first, second)))
    assert "Privacy" not in second.method


def test_joined_notes_are_cleaned_in_order_and_cut_with_room_for_the_marks():
    notes = [(1, 1, "Fever. Likely sepsis."), (1, 2, "No cough and no pain."), (1, 4, "Skin warm.")]
    own = context("cnm", sequence_length=8)
    encoder = load_encoder(own.settings.encoder, cache=None)
    moments = rows((0, 9), (1, 1), (1, 3), (1, 4), (2, 9))
    joined = join_notes(charts(notes=notes, stays=3), moments, encoder, own)
    assert joined.lengths.tolist() == [0, 1, 5, 6, 0]
    assert [joined.pieces[3].tolist()] == encoder.pieces(["fever no cough no pain skin"])
    assert joined.share_read == 12 / 13


def test_a_word_model_reads_no_more_than_the_sequence_length():
    reader = fit("ptsm+word2vec", sequence_length=8, epochs=1).reader
    notes = [(0, 1, "Lungs clear. " * 3), (0, 2, "Skin warm urine. Resting."), (1, 1, "Resting.")]
    vectors, counts = reader.bags(charts(notes=notes, stays=2), rows((0, 2), (1, 2))).packed([0, 1])
    assert counts.tolist() == [4, 1]
    assert vectors[3:] == pytest.approx(reader.embed(["skin warm", "resting"]))


@pytest.mark.parametrize("name", ["bilstm+cnm", "ptsm+fasttext", "ptsm+elmo"])
def test_the_preset_reads_values_alone_and_tunes_only_an_encoder(name):
    model = fit(name, preset="paper", epochs=1)
    assert model.shape.scaling.width == 1
    assert ("fine-tuned" in model.method.get("Encoder", "")) == name.endswith("cnm")


@pytest.mark.parametrize("name", ["lstm+cnm", "ptsm+word2vec", "ptsm+elmo"])
def test_data_without_notes_trains_the_series_half_alone(name, tmp_path):
    model = fit(name, without_notes(CHARTS), fine_tune=name.endswith("cnm"), epochs=2)
    saved = reloaded(model, tmp_path / "model")
    assert (saved.variables, saved.note_encoder()) == ({"heart_rate"}, None)
    assert aurocs(saved)[0] > 0.95


def test_notes_that_share_no_word_leave_the_series_half_alone():
    texts = np.array([f"word{number}" for number in range(len(CHARTS.notes.text))], object)
    unique = replace(CHARTS, notes=CHARTS.notes._replace(text=texts))
    assert fit("ptsm+fasttext", unique, epochs=1).method["Parts"] == "ptsm"


def test_what_cannot_be_fitted_is_refused_with_the_reason(monkeypatch):
    with pytest.raises(InputError, match="tunes no encoder"):
        fit("ptsm+elmo", fine_tune=True)
    with pytest.raises(InputError, match="at most 512 word pieces, not 513"):
        fit("cnm", sequence_length=513)
    with pytest.raises(InputError, match="nothing that this model reads"):
        fit("cnm", without_notes(CHARTS))
    monkeypatch.setitem(sys.modules, "gensim", None)
    with pytest.raises(InputError, match=r"pip install .*\[words\]"):
        fit("ptsm+word2vec")
