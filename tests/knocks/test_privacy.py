from pathlib import Path

import pytest

from tests.hospitals import own
from tests.knocks.site import ID, NAME, SHARED_NAME, VALUE, WRITERS, content, tables
from vitalnotes.api.checking import checked_settings
from vitalnotes.api.preparing import prepare
from vitalnotes.storage.cache import Cache
from vitalnotes.training.fitting import fit_and_test


def secrets_in(text):
    return [secret for secret in (NAME, SHARED_NAME, VALUE, ID) if secret.lower() in text.lower()]


def test_no_command_prints_or_reports_a_name_an_id_or_a_value(site, command):
    lines = [line for _, line in WRITERS.values() if " out " not in f"{line} "]
    lines += ["ingest {site}/data --out store", "evaluate {site}/run {site}/data --out tested"]
    lines += ["train {site}/data --task custom --effort quick --split {site}/split.csv --out run"]
    for line in lines:
        code, said = command(line)
        assert (code, secrets_in(said.replace(str(site), ""))) == (0, []), line
    shared = [*Path().glob("*/report.html"), *Path().glob("*/metrics.json")]
    assert len(shared) == 4
    for path in (*shared, Path("out.json"), Path("store/store.json")):
        assert not secrets_in(path.read_text(encoding="utf-8")), path


def test_a_cell_in_the_wrong_column_is_never_quoted(command):
    small = {name: rows[:1] for name, rows in tables().items()}
    refusals = 0
    for name, [row] in small.items():
        for column in row.keys() - {"variable", "text", "category", "patient_id"}:
            own(**small | {name: [row | {column: f"{NAME} {VALUE}"}]})
            code, said = command("features data --task custom --out out.csv")
            assert (code in (0, 2), secrets_in(said)) == (True, []), (name, column)
            refusals += code == 2
    assert refusals >= 6


def test_a_librarys_own_message_is_shown_only_on_request(command, monkeypatch):
    monkeypatch.setattr("vitalnotes.api.judging.compare", lambda *_, **__: float(NAME))
    code, said = command("compare a b")
    assert (code, "ValueError" in said, secrets_in(said)) == (3, True, [])
    monkeypatch.setenv("VITALNOTES_DEBUG", "1")
    assert NAME in command("compare a b")[1]


@pytest.mark.parametrize(
    "model", ["ensemble", "boosted", "ptsm+word2vec", "ptsm+fasttext", "ptsm+elmo"]
)
def test_a_saved_model_holds_no_word_of_fewer_than_five_patients(site, model):
    network = {"epochs": 1, "width": 8, "layers": 1, "word_width": 8, "word_epochs": 1}
    options = {"task": "custom", "model": model, "split": site / "split.csv", "effort": "quick"}
    settings = checked_settings(options | {"network": network, "boosted": {"rounds": 5}}, None)
    prepared = prepare(site / "store", settings, "cache", labelled=True)
    saved = fit_and_test(*prepared, Cache(Path("cache"))).saved
    saved.save(Path())
    held = b"".join(content("model").values()).decode("latin-1").replace(str(site), "")
    assert "notes" in saved.model.variables
    assert ("purulent" in held) == (model != "ptsm+elmo")  # It reads letters, and lists no word.
    assert not secrets_in(held)
