import pytest

from vitalnotes.models import MODELS
from vitalnotes.models.network_settings import names_read, set_in_vain
from vitalnotes.settings import NetworkSettings, make_settings, notes_paper, sepsis_paper
from vitalnotes.settings.layers import beneath

OF_THE_PAPERS = sepsis_paper.MODELS + notes_paper.MODELS


def settings(model, preset=None, **network):
    options = {"task": "sepsis", "model": model, "preset": preset, "network": network}
    return make_settings(options, None, beneath(model, "sepsis", preset))


def test_every_setting_is_read_by_some_model():
    runs = [settings(model, fine_tune=tuned) for model in OF_THE_PAPERS for tuned in (True, False)]
    assert set().union(*map(names_read, runs)) == NetworkSettings.model_fields.keys()


def test_defaults_and_presets_raise_no_caution():
    runs = [*map(settings, MODELS), *(settings(model, "paper") for model in OF_THE_PAPERS)]
    assert not any(set_in_vain([run]) for run in runs)


@pytest.mark.parametrize(
    ("model", "network", "name"),
    [
        ("crossmodal", {"class_weight": 0.5, "width": 8}, "class_weight"),
        ("lstm+notes", {"attend_to_chunks": True}, "attend_to_chunks"),
        ("gru+cnm", {"layers": 3, "hidden_units": 8}, "layers"),
        ("cnm", {"chunk_tokens": 64, "sequence_length": 256}, "chunk_tokens"),
        ("ptsm", {"class_weight": 0.5, "positive_weight": 3}, "class_weight"),
    ],
)
def test_a_setting_that_changes_nothing_is_named(model, network, name):
    [caution] = set_in_vain([settings(model, **network)])
    assert caution.endswith(f"no effect on {model}: {name}.")


def test_a_study_needs_only_one_model_that_reads_a_setting():
    assert not set_in_vain([settings(model, hidden_units=8) for model in ("ptsm", "gru+cnm")])
    assert not set_in_vain([])
