import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import try_to_load_from_cache
from safetensors.torch import load_file, save_file

from tests.tiny_encoder import write_tiny_encoder
from vitalnotes.errors import InputError
from vitalnotes.storage.cache import Cache
from vitalnotes.text import precision
from vitalnotes.text.encoder import load_encoder

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
LENGTHS = [0, 1, 1, 7, 14, 15, 40, 40, 126, 126, 126, 126, 126]


def load(folder, cache=None):
    return load_encoder(str(folder), device="cpu", cache=cache)


def random_chunks(low=5, high=150):
    random = np.random.default_rng(0)
    return [random.integers(low, high, n).tolist() for n in random.permutation(LENGTHS)]


def by_transformers(folder, chunks):
    from transformers import AutoModel

    model = AutoModel.from_pretrained(folder).eval()
    with torch.inference_mode():
        return np.stack([model(torch.tensor([[2, *chunk, 3]]))[0][0, 0] for chunk in chunks])


def change_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@contextmanager
def threads(count):
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@pytest.fixture
def float32_only(monkeypatch):
    monkeypatch.setattr(precision, "fast_precisions", lambda device, width: [])


@pytest.mark.usefixtures("float32_only")
@pytest.mark.parametrize("activation", ["gelu", "relu"])
def test_packed_and_general_paths_give_the_vectors_of_transformers(folder, activation):
    change_config(folder, hidden_act=activation)
    chunks = random_chunks()
    expected = by_transformers(folder, chunks)
    np.testing.assert_allclose(load(folder).encode(chunks), expected, atol=2e-5)


def test_the_chosen_precision_is_faithful(folder):
    chunks = random_chunks()
    assert precision.fidelity(load(folder).encode(chunks), by_transformers(folder, chunks)) > 0.998


def test_fidelity_sees_damage_that_a_plain_cosine_hides():
    exact = np.array([[100, 1, 0], [100, -1, 0]], np.float32)
    assert precision.fidelity(exact[:, [0, 2, 1]], exact) == 0


def test_precision_steps_down_when_the_weights_cannot_bear_it(folder, monkeypatch):
    monkeypatch.setattr(precision, "fast_precisions", lambda device, width: ["float16"])
    assert load(folder).precision == "float16"
    weights = load_file(folder / "model.safetensors")
    weights["encoder.layer.0.intermediate.dense.weight"] *= 1e6
    save_file(weights, write_tiny_encoder("overflowing") / "model.safetensors")
    assert load("overflowing").precision == "float32"


@pytest.mark.parametrize("real", [False, True])
def test_a_vector_depends_on_neither_its_batch_nor_the_threads(folder, real):
    if real and not try_to_load_from_cache(MINILM, "model.safetensors"):
        pytest.skip("MiniLM is not on disk")
    encoder = load(MINILM if real else folder)
    chunks = random_chunks(2000, 20000) if real else random_chunks()
    with threads(2):
        together = encoder.encode(chunks)
    with threads(1):
        alone = np.concatenate([encoder.encode([chunk]) for chunk in chunks])
    assert np.abs(alone - together).max() <= (1e-5 if encoder.precision == "float32" else 0)


@pytest.mark.parametrize("name", ["int8+bfloat16", "int8+float32", "int7+float32"])
def test_integers_are_faithful_and_the_same_alone_or_with_other_threads(folder, monkeypatch, name):
    fastest = [*precision.fast_precisions(torch.device("cpu"), 768), "float32"][0]
    slower = {"int8+bfloat16": ["int8+float32", "int7+float32"], "int8+float32": ["int7+float32"]}
    if name not in [fastest, *slower.get(fastest, [])]:
        pytest.skip("this processor has no such path")
    chunks = random_chunks()
    monkeypatch.setattr(precision, "fast_precisions", lambda device, width: [name])
    first, again = load(folder), load(folder)
    with threads(3):
        together = first.encode(chunks)
    with threads(1):
        alone = np.vstack([again.encode([chunk]) for chunk in chunks])
    assert first.precision == name
    assert 0.995 < precision.fidelity(together, by_transformers(folder, chunks)) < 1
    assert np.abs(alone - together).max() <= (1e-5 if "float32" in name else 0)


@pytest.mark.skipif(
    not (torch.cpu.get_capabilities().get("avx2") and find_spec("numba")),
    reason="this processor has no such path",
)
def test_without_vnni_the_weights_are_int7_and_their_products_do_not_saturate():
    script = """
import torch
from vitalnotes.text import precision, products
torch.manual_seed(0)
levels, _ = products.weight_levels(torch.rand(64, 768) * 2 - 1, "int7")
product = products.integer_linear(levels.to(torch.int8), torch.ones(64), 128, torch.float32)
inputs = torch.randint(250, 256, (100, 768))
exact = product(inputs.byte()).long().equal((inputs - 128) @ levels.long().T)
print(*precision.fast_precisions(torch.device("cpu"), 768), exact)
"""
    without = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=without, text=True)
    assert printed.split() == ["int7+float32", "True"]


def test_an_overflow_that_the_check_missed_is_refused(folder, monkeypatch):
    monkeypatch.setattr(precision, "fast_precisions", lambda device, width: ["float16"])
    weights = load_file(folder / "model.safetensors")
    weights["embeddings.position_embeddings.weight"][300] = torch.inf
    save_file(weights, write_tiny_encoder("overflowing") / "model.safetensors")
    encoder = load("overflowing")
    assert np.isfinite(encoder.encode([[5] * 200])).all()
    with pytest.raises(InputError, match="VITALNOTES_PRECISION=float32"):
        encoder.encode([[5] * 400])


def test_a_convolutional_encoder_reads_nothing_of_its_batch(folder):
    from transformers import AutoConfig, AutoModel

    config = json.loads((folder / "config.json").read_text()) | {"model_type": "convbert"}
    torch.manual_seed(0)
    shape = AutoConfig.for_model(**config, embedding_size=32, initializer_range=0.2)
    AutoModel.from_config(shape).save_pretrained(folder)
    chunks = [[5, 6], [7, 8, 9], [10, 11, 12, 13, 14]]
    expected = by_transformers(folder, chunks)
    np.testing.assert_allclose(load(folder).encode(chunks), expected, atol=2e-5)


def test_threads_that_share_a_new_encoder_all_get_its_vectors(folder):
    chunks, shared = random_chunks(), load(folder)
    with threads(2), ThreadPoolExecutor(6) as pool:
        found = list(pool.map(shared.encode, [chunks] * 6))
        assert torch.get_num_threads() == 2
    np.testing.assert_allclose(found, [load(folder).encode(chunks)] * 6, atol=1e-5)


def test_the_user_can_ask_for_float32_whatever_the_cache_remembers(folder, monkeypatch):
    monkeypatch.setattr(precision, "fast_precisions", lambda device, width: ["float16"])
    assert load(folder, Cache(Path("cache"))).precision == "float16"
    monkeypatch.setenv("VITALNOTES_PRECISION", "float32")
    assert load(folder, Cache(Path("cache"))).precision == "float32"
    monkeypatch.setenv("VITALNOTES_PRECISION", "exact")
    with pytest.raises(InputError, match=r"(?s)VITALNOTES_PRECISION.*float16, float32"):
        load(folder).encode([[5]])


def test_encoding_leaves_the_number_of_threads_as_it_was(folder):
    with threads(2), ThreadPoolExecutor(1) as later:
        load(folder).encode(random_chunks())
        assert torch.get_num_threads() == later.submit(torch.get_num_threads).result() == 2


def test_an_old_checkpoint_like_bio_clinicalbert_loads(folder):
    expected = load(folder).encode(random_chunks())
    old = {
        "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): value
        for name, value in load_file(folder / "model.safetensors").items()
    }
    shutil.copytree(folder, "old", ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save(old, "old/pytorch_model.bin", _use_new_zipfile_serialization=False)
    np.testing.assert_array_equal(load("old").encode(random_chunks()), expected)


def test_a_config_that_names_no_model_type_is_bert(folder):
    expected = load(folder).fingerprint
    config = json.loads((folder / "config.json").read_text())
    del config["model_type"]
    (folder / "config.json").write_text(json.dumps(config))
    assert load(folder).fingerprint == expected


def test_a_cased_vocabulary_keeps_case_unless_its_settings_say_otherwise(folder):
    assert load(folder).pieces(["Fever"]) == load(folder).pieces(["fever"])
    vocabulary = folder / "vocab.txt"
    vocabulary.write_text(vocabulary.read_text().replace("worse", "Fever"))
    cased = load(folder)
    assert cased.pieces(["Fever"]) != cased.pieces(["fever"])
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": true}')
    assert load(folder).pieces(["Fever"]) == cased.pieces(["fever"])
    assert load(folder).fingerprint != cased.fingerprint


def test_a_note_that_spells_a_special_token_is_only_text(folder):
    assert load(folder).pieces(["[SEP]"]) == load(folder).pieces(["[ sep ]"])


def test_the_fingerprint_follows_content_and_not_place(folder):
    first = load(folder, Cache(Path("cache"))).fingerprint
    assert load(shutil.copytree(folder, "copy")).fingerprint == first
    second = load(write_tiny_encoder(folder, seed=1), Cache(Path("cache"))).fingerprint
    change_config(folder, num_attention_heads=2)
    assert len({first, second, load(folder, Cache(Path("cache"))).fingerprint}) == 3


@pytest.mark.parametrize("file", ["config.json", "vocab.txt", "model.safetensors"])
@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text("{")])
def test_a_missing_or_damaged_file_names_the_option(folder, file, damage):
    damage(folder / file)
    with pytest.raises(InputError, match="--encoder"):
        load(folder).encode([[5]])


def test_a_vocabulary_larger_than_the_weights_is_refused(folder):
    with (folder / "vocab.txt").open("a") as vocabulary:
        vocabulary.write("extra\n")
    with pytest.raises(InputError, match="--encoder"):
        load(folder)


def test_a_missing_folder_names_the_option(tmp_path):
    with pytest.raises(InputError, match=r"--encoder .*no such folder"):
        load(tmp_path / "absent")


def test_an_absent_device_names_the_option(folder):
    with pytest.raises(InputError, match="--device"):
        load_encoder(str(folder), device="cuda:99", cache=None).encode([[5]])
