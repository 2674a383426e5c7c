import json
import sys
from pathlib import Path

import pytest

import vitalnotes
from tests.auditing.wards import Ward, audited, having
from tests.hospitals import write_tables
from tests.tiny_encoder import write_tiny_encoder
from vitalnotes.cli import main


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*words):
        monkeypatch.setattr(sys, "argv", ["vitalnotes", "audit", *words])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, "".join(capsys.readouterr())

    return run


def test_the_exit_code_tells_a_pass_a_finding_and_a_mistake_apart(command):
    ward = Ward()
    ward.train()
    code, said = command("run", "data", "--out", "audit.json")
    assert (code, said.count("PASSED")) == (0, 5)
    assert [one["result"] for one in json.loads(Path("audit.json").read_text())] == ["passed"] * 5

    for name in ward.some(1, 0):
        ward.chart(name, 5, 1, "last rites")
    code, said = command("run", str(ward.save("leaky")))
    assert (code, said.count("FINDING")) == (1, 1)

    for mistake in ("nowhere data", "run nowhere", "run data --out run/metrics.json"):
        assert command(*mistake.split())[0] == 2


def test_another_hospital_with_the_same_ids_is_not_taken_for_the_runs():
    Ward().train()
    verdicts = audited(Ward(seed=1).save("other"))
    assert not having("finding", verdicts)
    assert "not the run's data" in verdicts["splits"].evidence
    assert verdicts["shuffled_labels"].result == verdicts["future"].result == "passed"


def test_a_split_file_that_changed_or_went_is_no_finding():
    def write_split(shift):
        names = ["train", "train", "test"]
        rows = [{"patient_id": f"p{n}", "split": names[(n + shift) % 3]} for n in range(280)]
        return write_tables(".", split=rows) / "split.csv"

    verdicts = Ward().audit(split=write_split(0))
    assert "Of 280 patients, 0 are in two" in verdicts["splits"].evidence
    write_split(1)
    assert having("not applicable", audited()) == {"splits"}
    Path("split.csv").unlink()
    assert having("not applicable", audited()) == {"splits"}


def test_data_without_labels_is_checked_for_the_future_alone():
    ward = Ward()
    ward.train()
    for row in ward.stays:
        del row["death_time"]
    verdicts = audited(ward.save("unlabelled"))
    assert having("not applicable", verdicts) == set(verdicts) - {"future"}
    assert verdicts["future"].result == "passed"


def test_a_network_that_reads_notes_passes():
    options = {"encoder": str(write_tiny_encoder("encoder")), "network": {"epochs": 1, "width": 8}}
    verdicts = Ward(120).audit(model="ptsm+cnm", **options)
    assert having("passed", verdicts) == set(verdicts)


@pytest.mark.parametrize("task", ["sepsis", "phenotyping", "sepsis-onset", "custom"])
def test_a_simulated_hospital_has_no_finding(task):
    data = vitalnotes.simulate("data", stays=200, format="tables")
    vitalnotes.train(data, task=task, effort="quick", out="run")
    verdicts = audited()
    assert not having("finding", verdicts)
    assert having("passed", verdicts) >= {"future", "splits", "one_variable"}


def test_the_eicu_demo_passes(open_data):
    vitalnotes.train(open_data / "eicu-demo", task="sepsis", out="run")
    verdicts = audited(open_data / "eicu-demo")
    assert having("passed", verdicts) == set(verdicts)


def test_training_itself_makes_the_checks_that_need_no_refit():
    ward = Ward()
    ward.copy(set(map(str, range(10))))
    assert {one["check"]: one["result"] for one in ward.train().metrics["checks"]} == {
        "future": "passed",
        "splits": "finding",
        "outcome_sentences": "passed",
        "one_variable": "passed",
    }
