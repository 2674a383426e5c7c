"""Times three ways to get a vector for each note, in one run, and prints their fidelity.

    python benchmarks/encoder.py NOTES.csv.gz --encoder google-bert/bert-base-cased --notes 100

The baselines' clocks start with their model loaded. Ours also pays for loading the weights,
hashing them, checking its precision and filling an empty cache.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow.csv
import torch

from vitalnotes.settings import DEFAULT_ENCODER
from vitalnotes.storage.cache import Cache
from vitalnotes.text.chunks import even_chunks
from vitalnotes.text.encoder import load_encoder
from vitalnotes.text.precision import fidelity
from vitalnotes.text.vectors import CHUNK_TOKENS, note_vectors

SORTED_BATCH = 16


def read_notes(path, count):
    """`count` distinct notes, spread evenly through the file."""
    table = pyarrow.csv.read_csv(
        path, parse_options=pyarrow.csv.ParseOptions(newlines_in_values=True)
    )
    texts = list(dict.fromkeys(table["text"].to_pylist()))
    return texts[:: max(1, len(texts) // count)][:count]


def marked_runs(tokenizer, text):
    pieces = tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
    return [
        [tokenizer.cls_token_id, *pieces[start : start + CHUNK_TOKENS], tokenizer.sep_token_id]
        for start in range(0, max(1, len(pieces)), CHUNK_TOKENS)
    ]


def cls_vectors(model, tokenizer, runs, **padding):
    batch = tokenizer.pad({"input_ids": runs}, return_tensors="pt", **padding)
    return model(**batch).last_hidden_state[:, 0].float()


def usual_script(model, tokenizer, texts):
    """Note by note, each run padded to the full length."""
    padding = {"padding": "max_length", "max_length": CHUNK_TOKENS + 2}
    notes = (marked_runs(tokenizer, text) for text in texts)
    return np.stack([cls_vectors(model, tokenizer, runs, **padding).mean(0) for runs in notes])


def sorted_batches(model, tokenizer, texts):
    """All notes' runs sorted by length, each batch padded to its longest."""
    notes = [marked_runs(tokenizer, text) for text in texts]
    runs = [run for note in notes for run in note]
    vectors = torch.empty(len(runs), model.config.hidden_size)
    for batch in torch.tensor([len(run) for run in runs]).argsort().split(SORTED_BATCH):
        vectors[batch] = cls_vectors(model, tokenizer, [runs[run] for run in batch])
    return np.stack([note.mean(0) for note in vectors.split([len(note) for note in notes])])


def timed(work, *arguments):
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started


def ours(name, texts):
    with tempfile.TemporaryDirectory() as folder:
        encoder = load_encoder(name, device="cpu", cache=Cache(Path(folder)))
        return note_vectors(encoder, texts), encoder.precision


@torch.inference_mode()
def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", help="a CSV file of notes, plain or gzipped, with a column `text`")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--notes", type=int, default=100)
    options = parser.parse_args()

    # Imported after vitalnotes, which switches its telemetry off.
    from transformers import AutoModel, AutoTokenizer

    texts = read_notes(options.file, options.notes)
    encoder = load_encoder(options.encoder, cache=None)
    runs = [tuple(run) for note in even_chunks(encoder, texts, CHUNK_TOKENS) for run in note]
    tokens = sum(map(len, runs))
    print(
        f"{len(texts):,} notes, {tokens:,} word pieces, {len(runs):,} chunks "
        f"({len(runs) - len(set(runs)):,} repeated); CPU threads: {torch.get_num_threads()}"
    )
    lower = encoder.pieces(["The"]) == encoder.pieces(["the"])
    tokenizer = AutoTokenizer.from_pretrained(encoder.folder, do_lower_case=lower)
    model = AutoModel.from_pretrained(encoder.folder, dtype=torch.float32).eval()
    exact, usual_seconds = timed(usual_script, model, tokenizer, texts)
    halved, sorted_seconds = timed(sorted_batches, model.bfloat16(), tokenizer, texts)
    (vectors, precision), our_seconds = timed(ours, options.encoder, texts)

    print(f"{'way':34}{'tokens/s':>10}{'x usual':>10}{'x sorted':>10}{'fidelity':>10}")
    for way, found, seconds in [
        ("note by note, padded, float32", exact, usual_seconds),
        ("sorted, bfloat16, PyTorch", halved, sorted_seconds),
        (f"vitalnotes, {precision}, cold cache", vectors, our_seconds),
    ]:
        print(
            f"{way:34}{tokens / seconds:10,.0f}{usual_seconds / seconds:10.2f}"
            f"{sorted_seconds / seconds:10.2f}{fidelity(found, exact):10.4f}"
        )


if __name__ == "__main__":
    main()
