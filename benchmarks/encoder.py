"""Times three ways to get a vector for each note, in one run.

    python benchmarks/encoder.py FOLDER --encoder google-bert/bert-base-cased

`embed` reads all the notes, with an empty cache, and its clock includes all start-up. The baselines
run on an even sample of the work, and their clocks start with the model loaded and warm. They run
both before and after `embed`, since a shared machine's speed drifts over those minutes.
"""

import argparse
import copy
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from measuring import command

from vitalnotes.settings import DEFAULT_ENCODER
from vitalnotes.sources.own_tables import own_note_texts
from vitalnotes.storage.cache import Cache
from vitalnotes.text.chunks import even_chunks
from vitalnotes.text.encoder import load_encoder
from vitalnotes.text.precision import fidelity
from vitalnotes.text.vectors import CHUNK_TOKENS

SORTED_BATCH = 16


def evenly(items, count):
    """The middle item of each of `count` equal parts."""
    count = min(count, len(items))
    return [items[int((part + 0.5) * len(items) / count)] for part in range(count)]


def count_tokens(batches):
    return sum(len(run) for batch in batches for run in batch)


def plain_pytorch(model, tokenizer, batches, **padding):
    """Each batch's mean `[CLS]`, and the word pieces encoded in a second."""

    def encode(batch):
        marked = [[tokenizer.cls_token_id, *run, tokenizer.sep_token_id] for run in batch]
        padded = tokenizer.pad({"input_ids": marked}, return_tensors="pt", **padding)
        return model(**padded).last_hidden_state[:, 0].float().mean(dim=0)

    encode(batches[-1])
    started = time.perf_counter()
    vectors = np.stack([encode(batch) for batch in batches])
    return vectors, count_tokens(batches) / (time.perf_counter() - started)


def embed(folder, name):
    """The command's vectors, its cost and the precision that it chose."""
    with tempfile.TemporaryDirectory() as scratch:
        out, cache = Path(scratch, "vectors.npy"), Path(scratch, "cache")
        options = "--encoder", name, "--device", "cpu", "--cache", cache, "--out", out
        cost = command("embed", folder, *options)
        return np.load(out), cost, load_encoder(name, device="cpu", cache=Cache(cache)).precision


@torch.inference_mode()
def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="holds a `notes` table with a column `text`")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--notes", type=int, default=20, help="notes for the usual script")
    parser.add_argument("--batches", type=int, default=20, help="sorted batches to time")
    options = parser.parse_args()

    # Imported after vitalnotes, which switches its telemetry off.
    from transformers import AutoModel, AutoTokenizer

    encoder = load_encoder(options.encoder, cache=None)
    notes = even_chunks(encoder, own_note_texts(options.folder), CHUNK_TOKENS)
    # A repeated chunk is encoded once, and earns nothing here.
    runs = sorted(dict.fromkeys(tuple(run) for note in notes for run in note), key=len)
    tokens = count_tokens([runs])
    print(
        f"{len(notes):,} notes, {len(runs):,} distinct chunks of {tokens:,} word pieces; "
        f"CPU threads: {torch.get_num_threads()}"
    )

    tokenizer = AutoTokenizer.from_pretrained(encoder.folder)
    model = AutoModel.from_pretrained(encoder.folder, dtype=torch.float32).eval()
    sample = evenly(range(len(notes)), options.notes)
    full = {"padding": "max_length", "max_length": CHUNK_TOKENS + 2}
    # Batches are made from all the chunks, so that the sample has no more padding than the whole.
    batches = [runs[start : start + SORTED_BATCH] for start in range(0, len(runs), SORTED_BATCH)]
    halved = copy.deepcopy(model).bfloat16()

    def baselines():
        exact, usual = plain_pytorch(model, tokenizer, [notes[note] for note in sample], **full)
        return exact, (usual, plain_pytorch(halved, tokenizer, evenly(batches, options.batches))[1])

    exact, before = baselines()
    vectors, cost, precision = embed(options.folder, options.encoder)
    _, after = baselines()
    usual, by_length = map(statistics.harmonic_mean, zip(before, after, strict=True))

    print(f"{'way':34}{'tokens/s':>10}{'x usual':>10}{'x sorted':>10}")
    for way, rate in [
        ("note by note, padded, float32", usual),
        ("sorted, bfloat16, PyTorch", by_length),
        (f"embed, {precision}", tokens / cost.seconds),
    ]:
        print(f"{way:34}{rate:10,.0f}{rate / usual:10.2f}{rate / by_length:10.2f}")
    print(
        "baselines before: {:,.0f} and {:,.0f}; after: {:,.0f} and {:,.0f}".format(*before, *after)
    )
    print(f"embed: {cost}; fidelity {fidelity(vectors[sample], exact):.4f} on {len(sample)} notes")


if __name__ == "__main__":
    main()
