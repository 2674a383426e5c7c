from pathlib import Path

import pytest

from vitalnotes import InputError
from vitalnotes.api.checking import checked_settings
from vitalnotes.settings import read_config, write_config


def from_file(text, encoding="utf-8", **options):
    Path("my.toml").write_bytes(text.encode(encoding))
    return checked_settings(options, "my.toml")


@pytest.mark.parametrize(
    "text",
    [
        'task = "sepsis"\nhours = 12\nsplit = "2024-06-01"\n[network]\nepochs = 3',
        "\ufefftask='sepsis' # é\r\n\thours='12'\r\nsplit=2024-06-01\r\nnetwork.epochs=3\r\n\r\n",
        'network = {epochs = 3.0}\nhours = 12.0\n"task" = "sepsis"\nsplit = 2024-06-01',
    ],
)
def test_ways_of_typing_a_file_mean_the_same(text):
    options = {"task": "sepsis", "hours": 12, "split": "2024-06-01", "network": {"epochs": 3}}
    assert from_file(text) == checked_settings(options, None)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("alert-rate = 0.1", "Write alert_rate above the first"),
        ("Hours = 12", "Write hours above the first"),
        ("[network]\nseed = 3", r"network\.seed.*Write seed above the first"),
        ("epochs = 3", r"Write epochs under \[network\]"),
        ("[boosted]\nlearningrate = 3", r"Write learning_rate under \[boosted\]"),
        ('cache = "here"', "no such setting"),
        ("hours = true", "true or false"),
        ("hours = 1.5", "hours: 1.5 is not allowed"),
        ('alert_rate = "5%"', "alert_rate"),
        ("alert_rate = nan", "alert_rate"),
        ('note_types = "Nursing"', "a list"),
        ("seed = 1\nseed = 2", "line 3"),
        ("model = boosted", "line 2.*straight quotes"),
        ("model = \u201cboosted\u201d", "straight quotes"),
        ('data = "C:\\Users\\me"', "single ones"),
    ],
)
def test_a_slip_is_named_with_its_mend(text, said):
    with pytest.raises(InputError, match=rf"my\.toml.*{said}"):
        from_file(f'task = "sepsis"\n{text}\n')


def test_another_encoding_and_a_folder_are_refused():
    with pytest.raises(InputError, match="UTF-8"):
        from_file('task = "sepsis"', "utf-16")
    with pytest.raises(InputError, match=r"a run's config\.toml"):
        read_config(Path())


def test_a_relative_path_starts_from_the_one_folder_that_has_it():
    config = Path("study/my.toml")
    Path("study/raw").mkdir(parents=True)
    config.write_text('data = "raw"\nsplit = "~/split.csv"')
    assert read_config(config) == {"data": "study/raw", "split": str(Path.home() / "split.csv")}
    Path("raw").mkdir()
    with pytest.raises(InputError, match="both in the working folder and beside"):
        read_config(config)
    Path("study/raw").rmdir()
    assert read_config(config)["data"] == "raw"


@pytest.mark.parametrize("change", [{"preset": "paper"}, {"model": "crossmodal"}])
def test_a_runs_file_does_not_hide_the_defaults_of_another_model_or_of_a_preset(change):
    chosen = {"task": "sepsis", "model": "ptsm+cnm", "seed": 4, "network": {"epochs": 3}}
    write_config(Path("config.toml"), checked_settings(chosen, None), None)
    assert checked_settings(change, "config.toml") == checked_settings(chosen | change, None)
