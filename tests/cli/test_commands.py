import csv
import gzip
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import vitalnotes
from tests.hospitals import note, own, stay, write_tables
from tests.tiny_encoder import WIDTH, write_tiny_encoder
from vitalnotes.explaining.cohort import explain_cohort
from vitalnotes.text.encoder import Encoder


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    return vitalnotes.simulate(tmp_path_factory.mktemp("simulated"), stays=120)


@pytest.fixture
def raw(simulated):
    return Path(shutil.copytree(simulated, "raw"))


def test_help_imports_nothing_heavy():
    script = "import sys, vitalnotes.cli; print({'numpy', 'duckdb', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize(
    "line",
    [
        "train . --task sespis --out run",
        "train . --task sepsis --model bosted --out run",
        "train absent --task sepsis --out run",
        "cohort . --task sepsis --hours -1 --out c.csv",
        "predict absent . --out p.csv",
    ],
)
def test_a_mistake_is_refused_before_any_heavy_import(line):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "vitalnotes", *line.split()],
        capture_output=True,
        text=True,
    )
    imported = {row.split("|")[-1].strip() for row in done.stderr.splitlines()}
    assert (done.returncode, "typer" in imported) == (2, True)
    assert not imported & {"numpy", "pyarrow", "duckdb", "torch"}


def test_writing_a_table_again_imports_no_model_or_report():
    own()
    for name in ("out.csv", "other.json"):
        Path(name).touch()
    script = """import sys, vitalnotes
vitalnotes.features("data", task="sepsis", out="out.csv")
print({"matplotlib", "torch", "vitalnotes.scoring"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_search_without_its_extra_names_the_install_command(command, monkeypatch):
    own()
    monkeypatch.setitem(sys.modules, "optuna", None)
    code, _, error = command("study sepsis-search data --out study --workers 1")
    assert (code, 'pip install "vitalnotes[search]"' in error) == (2, True)


def test_from_raw_files_to_predictions(command, monkeypatch):
    write_tiny_encoder("encoder")
    Path("quick.toml").write_text('model = "ptsm+cnm"\n[network]\nepochs = 1\n')
    assert command("simulate raw --stays 120")[0] == 0
    code, summary, _ = command("ingest raw --out store")
    assert (code, "dropped: marked as an error" in summary) == (0, True)
    assert "Admitted through the ED" in command("cohort store --task sepsis --out c.parquet")[2]
    assert command("features store --task sepsis --hours 12 --out f.parquet")[0] == 0
    assert max(pq.read_table("f.parquet")["hour"].to_pylist()) == 12

    assert command("embed store --encoder encoder")[0] == 0
    encode = Encoder.encode

    def explain_with_encoder(*given):
        """Only the report's explanations, which delete words, have new sentences to encode."""
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Encoder, "encode", encode, raising=False)
            return explain_cohort(*given)

    monkeypatch.setattr("vitalnotes.training.run.explain_cohort", explain_with_encoder)
    monkeypatch.delattr(Encoder, "encode")
    trained = command("train store --task sepsis --encoder encoder --config quick.toml --out run")
    assert (trained[0], "AUROC" in trained[1]) == (0, True)
    assert command("predict run store --out p.parquet")[0] == 0
    samples = pq.read_table("c.parquet")
    assert pq.read_table("p.parquet").select(samples.column_names) == samples


def test_the_demo_trains_both_halves_and_each_alone(command, quick_demo):
    write_tiny_encoder("encoder")
    code, printed, _ = command("demo --stays 120 --encoder encoder")
    assert (code, "simulated" in printed) == (0, True)
    assert "These patients are simulated" in Path("runs/demo/report.html").read_text("utf-8")
    assert [line.split()[0] for line in printed.splitlines()[1:4]] == ["series", "notes", "both"]
    pages = [Path(line.split(": ")[1]) for line in printed.splitlines()[4:]]
    assert [page.name for page in pages if page.is_file()] == ["report.html", "stay.html"]
    written = (path for path in Path("runs").rglob("*") if path.is_file())
    assert not [path for path in written if b".partial-" in path.read_bytes()]


@pytest.mark.parametrize(
    ("config", "chunks"),
    [
        ("", [["fever"], ["skin", "warm"]]),
        (
            'model = "crossmodal"\npreset = "paper"\nprotocol = "safe"',
            [["fever", ".", "skin", "warm", "!", "!"]],
        ),
    ],
)
def test_embed_encodes_the_chunks_that_training_reads(command, monkeypatch, config, chunks):
    pieces = (write_tiny_encoder("encoder") / "vocab.txt").read_text().split()
    Path("config.toml").write_text(config)
    own(notes=[note(1, "Fever. Skin warm!!"), note(2, "Resting", "Discharge summary")])
    encoded, encode = [], Encoder.encode
    monkeypatch.setattr(
        Encoder, "encode", lambda self, chunks: encoded.extend(chunks) or encode(self, chunks)
    )
    code, _, said = command("embed data --encoder encoder --config config.toml")
    assert (code, "1 notes are encoded" in said) == (0, True)
    assert sorted([pieces[number] for number in chunk] for chunk in encoded) == chunks


def test_embed_gives_a_vector_for_every_row_in_order(command):
    write_tiny_encoder("encoder")
    texts = ["fever", "", "skin warm", "fever"]
    write_tables("only", notes=[{"kind": "a", "text": text} for text in texts])
    assert command("embed only --encoder encoder --out v.npy")[0] == 0
    vectors = np.load("v.npy")
    assert vectors.shape == (4, WIDTH)
    assert [np.array_equal(vector, vectors[0]) for vector in vectors] == [True, False, False, True]


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def edit(path, old, new):
    path.write_bytes(gzip.compress(gzip.decompress(path.read_bytes()).replace(old, new)))


@pytest.mark.parametrize(
    ("damage", "options", "named"),
    [
        (lambda raw: (raw / "LABEVENTS.csv.gz").unlink(), "", "no LABEVENTS.csv"),
        (lambda raw: (raw / "PROCEDURES_ICD.csv.gz").unlink(), "", "no PROCEDURES_ICD.csv"),
        (lambda raw: cut(raw / "CHARTEVENTS.csv.gz"), "", "CHARTEVENTS.csv.gz: it is truncated"),
        (lambda raw: edit(raw / "ICUSTAYS.csv.gz", b"INTIME", b"IN"), "", "no column intime"),
        (lambda raw: edit(raw / "LABEVENTS.csv.gz", b":00", b"h"), "", "column charttime"),
        (lambda raw: edit(raw / "ADMISSIONS.csv.gz", b"ROOM", b"X"), "", "cohort is empty"),
        (lambda raw: [path.unlink() for path in raw.glob("[ACILP]*")], "", "no known data set"),
        (None, "--split 2300-01-01", "test split has no sample"),
        (None, "--split nowhere.csv", "no file nowhere.csv"),
        (None, "--task sepsys", "Choose one of: sepsis, mortality"),
        (None, "--model tree", "Choose one of: ptsm+cnm"),
        (None, "--protocol fast", "'safe' or 'paper'"),
        (None, "--hours 0", "--hours"),
        (None, "--alert-rate 5", "--alert-rate"),
        (None, "--task decompensation --hours 5", "sets its own"),
        (None, "--model ptsm+cnm --encoder ./absent", "--encoder"),
        (None, "--config absent.toml", "absent.toml"),
    ],
)
def test_a_mistake_exits_2_with_one_message_and_leaves_nothing(
    command, raw, damage, options, named
):
    if damage:
        damage(raw)
    code, _, error = command(f"train raw --task sepsis --out run {options}")
    assert (code, error.count("Error: ")) == (2, 1)
    assert named in error.splitlines()[-1]
    assert not Path("run").exists()
    assert not list(Path().rglob(".partial-*"))


def test_a_damaged_store_is_named(command):
    own(labels=[{"stay_id": "1", "label": 1}])
    command("ingest data --out store")
    cut(Path("store/measurements.parquet"))
    assert "missing or damaged" in command("cohort store --task custom --out c.csv")[2]


def test_a_split_with_one_class_is_refused(command):
    stays = [stay(str(number)) for number in range(30)]
    own(stays, labels=[{"stay_id": row["stay_id"], "label": 0} for row in stays])
    code, _, error = command("train data --task custom --out run")
    assert (code, "one class" in error) == (2, True)


def test_output_never_replaces_input_or_other_files(command):
    own(labels=[{"stay_id": "1", "label": 1}])
    assert "one of the input files" in command("cohort data --task custom --out data/labels.csv")[2]
    assert "holds other files" in command("ingest data --out data --overwrite")[2]


def test_the_cache_is_its_owners_alone_and_git_ignores_it(command):
    own(labels=[{"stay_id": "1", "label": 1}])
    command("cohort data --task custom --out c.csv")
    assert Path(".vitalnotes").stat().st_mode & 0o077 == 0
    assert {(kind / ".gitignore").read_text() for kind in Path(".vitalnotes").iterdir()} == {"*\n"}


def test_an_id_cannot_run_as_a_formula(command):
    own([stay("=1+1")], labels=[{"stay_id": "=1+1", "label": 1}])
    command("cohort data --task custom --out c.csv")
    [row] = csv.DictReader(Path("c.csv").read_text().splitlines())
    assert row["stay_id"] == "'=1+1"
