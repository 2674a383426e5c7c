from pathlib import Path

import numpy as np
import pytest

from tests.tiny_encoder import WIDTH, write_tiny_encoder
from vitalnotes.errors import InputError
from vitalnotes.storage.cache import Cache
from vitalnotes.text import precision, vectors
from vitalnotes.text.chunks import sentence_chunks
from vitalnotes.text.encoder import load_encoder
from vitalnotes.text.engine import Engine
from vitalnotes.text.vectors import chunk_vectors, note_vectors

NOTES = ["No fever. Lungs clear. Skin warm.", "", "Septic shock. The skin is WARM!", "Pain worse."]


def load(folder, cached=True):
    return load_encoder(str(folder), device="cpu", cache=Cache(Path("cache")) if cached else None)


def test_chunks_are_whole_sentences_of_one_note_and_each_is_encoded_once(folder, encoded):
    encoder = load(folder, cached=False)
    found = chunk_vectors(encoder, NOTES, withheld=("septic",), chunk_tokens=4)
    assert found.note.tolist() == [0, 0, 2, 3]
    assert [NOTES[n][s:e] for n, s, e in zip(found.note, found.start, found.end, strict=True)] == [
        "No fever. Lungs clear.",
        "Skin warm.",
        "The skin is WARM!",
        "Pain worse.",
    ]
    assert found.row.tolist() == [0, 1, 1, 2]
    expected = encoder.pieces(["no fever lungs clear", "skin warm", "pain worse"])
    assert encoded == expected
    np.testing.assert_array_equal(found.table, encoder.encode(expected))
    assert list(Path().iterdir()) == [Path(folder.name)]


def test_repeated_notes_each_get_their_own_chunks(folder):
    found = chunk_vectors(load(folder), ["Fever. Chills.", "", "Cough.", "Fever. Chills.", ""])
    assert found.note.tolist() == [0, 0, 2, 3, 3]
    assert found.row.tolist() == [0, 1, 2, 0, 1]
    assert (found.start.tolist(), found.end.tolist()) == ([0, 7, 0, 0, 7], [6, 14, 6, 6, 14])


def test_uncleaned_notes_are_cut_evenly_and_still_lose_withheld_sentences(folder, encoded):
    encoder, texts = load(folder), ["", "Septic.", "Pain, a cough. Septic shock. No fever"]
    found = chunk_vectors(encoder, texts, withheld=("septic",), chunk_tokens=3, cleaned=False)
    assert encoded == encoder.pieces(["pain, a", "cough. no", "fever"])
    assert found.note.tolist() == [2, 2, 2]
    assert (found.start.tolist(), found.end.tolist()) == ([0, 8, 32], [7, 31, 37])


def test_a_long_sentence_is_cut_and_read_to_its_end(folder, encoded):
    encoder = load(folder)
    found = chunk_vectors(encoder, ["no fever pain cough chills."], chunk_tokens=2)
    assert encoded == encoder.pieces(["no fever", "pain cough", "chills"])
    assert (found.start.tolist(), found.end.tolist()) == ([0, 0, 0], [27, 27, 27])


@pytest.mark.parametrize("texts", [[], ["", "the"]])
def test_no_words_give_no_chunks(folder, texts):
    found = chunk_vectors(load(folder), texts)
    assert (found.note.shape, found.row.shape, found.table.shape) == ((0,), (0,), (0, WIDTH))


def test_a_chunk_longer_than_the_encoder_reads_is_refused(folder):
    assert len(chunk_vectors(load(folder), ["xyz " * 170], chunk_tokens=510).table)
    with pytest.raises(InputError, match="1 to 510"):
        chunk_vectors(load(folder), NOTES, chunk_tokens=511)


def test_a_notes_vector_is_the_mean_over_its_uncleaned_runs(folder):
    encoder = load(folder)
    texts = ["fever " * 126 + "The pain.", "", "fever " * 126]
    full, rest, empty = encoder.encode(encoder.pieces(["fever " * 126, "the pain.", ""]))
    found = note_vectors(encoder, texts)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, [(full + rest) / 2, empty, full], atol=1e-5)
    assert note_vectors(encoder, []).shape == (0, WIDTH)


def test_slices_do_not_change_the_result(folder, monkeypatch):
    whole = chunk_vectors(load(folder, cached=False), NOTES * 2)
    monkeypatch.setattr(vectors, "_SLICE_CHARACTERS", 20)
    sliced = chunk_vectors(load(folder), NOTES * 2)
    for field in ("note", "start", "end", "row", "table"):
        np.testing.assert_allclose(getattr(sliced, field), getattr(whole, field), atol=1e-5)


def test_a_warm_cache_gives_the_same_and_loads_no_weights(folder, monkeypatch):
    cold = chunk_vectors(load(folder), NOTES)
    monkeypatch.delattr(Engine, "_load")
    np.testing.assert_array_equal(chunk_vectors(load(folder), NOTES).table, cold.table)


def test_other_weights_precision_or_version_miss_the_cache(folder, encoded, monkeypatch):
    monkeypatch.setattr(precision, "fast_precisions", lambda device, width: [])
    note_vectors(load(folder), ["fever"])
    note_vectors(load(write_tiny_encoder(folder, seed=1)), ["fever"])
    monkeypatch.setattr(precision, "fast_precisions", lambda device, width: ["float16"])
    note_vectors(load(folder), ["fever"])
    monkeypatch.setattr("vitalnotes.storage.cache.__version__", "next")
    note_vectors(load(folder), ["fever"])
    assert len(encoded) == 4


def test_work_done_before_an_interruption_is_kept(folder, encoded, monkeypatch):
    def interrupt_at_the_second_note(encoder, texts, *settings, **options):
        if texts != NOTES[:1]:
            raise KeyboardInterrupt
        return sentence_chunks(encoder, texts, *settings, **options)

    monkeypatch.setattr(vectors, "_SLICE_CHARACTERS", 1)
    with monkeypatch.context() as patch:
        patch.setattr(vectors, "sentence_chunks", interrupt_at_the_second_note)
        with pytest.raises(KeyboardInterrupt):
            chunk_vectors(load(folder), NOTES)
    assert len(encoded) == 3
    chunk_vectors(load(folder), NOTES)
    assert len(encoded) == 5


@pytest.mark.parametrize("files", ["vectors/*/vectors", "vectors/*/index", "encoders/*"])
@pytest.mark.parametrize(
    "damage", [lambda b: b[:-3], lambda b: b"", lambda b: bytes(len(b)), lambda b: b[::-1]]
)
def test_a_damaged_cache_is_not_believed_and_is_mended(folder, encoded, files, damage):
    expected = chunk_vectors(load(folder), NOTES).table
    paths = list(Cache(Path("cache")).root.glob(files))
    assert paths
    for path in paths:
        path.write_bytes(damage(path.read_bytes()))
    np.testing.assert_allclose(chunk_vectors(load(folder), NOTES).table, expected, atol=1e-5)
    encoded.clear()
    chunk_vectors(load(folder), NOTES)
    assert encoded == []
