"""Times an epoch of `crossmodal` on decompensation beside a plain padded loop, on simulated stays.

    python benchmarks/epoch.py --stays 1000

Both sides get inputs that are already built, and have the same sizes, batch size and optimiser.
The plain loop reads one vector a note, as the paper does. Ours is timed like that, and then as it
is by default, when it reads a vector for every sentence. Vectors are random, with BERT's width:
what they hold does not change the time. Our epoch includes judging the validation stays, which the
plain loop leaves out.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad
from torch.nn.utils.rnn import pad_sequence

import vitalnotes
from vitalnotes.api.checking import checked_settings
from vitalnotes.api.preparing import prepare
from vitalnotes.charting.reading import read_charts
from vitalnotes.models.encoder_use import EncoderUsed
from vitalnotes.models.hourly.model import HourlyModel, Shape
from vitalnotes.models.hourly.notes import note_keys
from vitalnotes.models.model import Context
from vitalnotes.models.windows import fit_scaling
from vitalnotes.networks.loop import train_network
from vitalnotes.networks.ptsm import sinusoidal_positions
from vitalnotes.progress import console
from vitalnotes.text.cleaning import sentences
from vitalnotes.text.vectors import ChunkVectors
from vitalnotes.training.fitting import split_examples

ENCODER_WIDTH = 768


class Plain(nn.Module):
    """The paper's network from PyTorch's own decoder layer, over one vector a note."""

    def __init__(self, inputs, settings):
        super().__init__()
        self.width = width = settings.width
        self.series = nn.Conv1d(inputs, width, 1)
        self.notes = nn.Conv1d(ENCODER_WIDTH + 1, width, 1)
        self.layer = nn.TransformerDecoderLayer(
            width, 1, 2 * width, settings.dropout, batch_first=True, norm_first=True
        )
        self.head = nn.Linear(width, 1)

    def forward(self, series, notes, note_hours):
        hours, notes = (
            embed(x.transpose(1, 2)).transpose(1, 2) + sinusoidal_positions(x.shape[1], self.width)
            for embed, x in ((self.series, series), (self.notes, notes))
        )
        count = hours.shape[1]
        causal = nn.Transformer.generate_square_subsequent_mask(count)
        late = note_hours[:, None, :] > torch.arange(1, count + 1)[:, None]
        return self.head(self.layer(hours, notes, causal, late, tgt_is_causal=True))[..., 0]


def whole_stays(batches, labels):
    """For each stay: its series, its notes after a blank one, their hours, and hourly labels."""
    for item in np.arange(len(batches.lengths))[:, None]:
        stay = batches.of(item)
        timeline, vectors, _, lines = stay.notes
        vectors = vectors if lines is None else vectors[lines]
        notes = pad(torch.cat([vectors, timeline.hour[:, None] / 24], dim=1), (0, 0, 1, 0))
        truth = torch.full([len(stay.series)], -1.0)
        truth[stay.rows.hour - 1] = labels[batches.rows_of(item), 0]
        yield stay.series, notes, pad(timeline.hour, (1, 0)), truth


def plain_epoch(stays, settings):
    """Gives the number of passes over the stays, as `train_network` does."""
    network = Plain(stays[0][0].shape[1], settings)
    optimiser = torch.optim.AdamW(network.parameters(), settings.learning_rate, fused=True)
    for batch in torch.randperm(len(stays)).split(settings.batch_size):
        parts = zip(*(stays[i] for i in batch), strict=True)
        *inputs, truth = (
            pad_sequence(part, batch_first=True, padding_value=filler)
            for part, filler in zip(parts, (0, 0, 10**6, -1), strict=True)
        )
        optimiser.zero_grad()
        binary_cross_entropy_with_logits(network(*inputs)[truth >= 0], truth[truth >= 0]).backward()
        optimiser.step()
    return 1


def random_keys(charts, rows, by_sentence):
    last_hours = rows.last_hours(len(charts.stay_ids))
    wanted = np.flatnonzero(charts.notes.hour <= last_hours[charts.notes.stay])
    chunks = [len(sentences(text)) for text in charts.notes.text[wanted]] if by_sentence else 1
    note = np.repeat(np.arange(len(wanted)), chunks)
    table = torch.randn(len(note), ENCODER_WIDTH).numpy()
    vectors = ChunkVectors(note, note, note, np.arange(len(note)), table)
    return note_keys(charts, wanted, vectors, by_chunk=False)


def our_inputs(charts, splits, pooling):
    """The network, and the batches and labels of the training and the validation stays."""
    shape = Shape(
        family="transformer",
        scaling=fit_scaling(charts, splits[0], as_benchmark=False),
        encoder=EncoderUsed(fingerprint="", precision="", width=ENCODER_WIDTH),
        targets=1,
    )
    model = HourlyModel(shape, Context(settings_with(note_pooling=pooling), (), None))
    data = []
    for rows, _, labels, *_ in splits:
        keys = random_keys(charts, rows, by_sentence=pooling == "learnt")
        data.append((model.batches(charts, rows, keys), torch.tensor(labels).float()))
    return model.network, *data


def settings_with(**network):
    options = {"task": "decompensation", "model": "crossmodal", "device": "cpu"}
    return checked_settings(options | {"network": {"epochs": 1, **network}}, None)


def seconds_an_epoch(job):
    started = time.perf_counter()
    passes = job()
    return (time.perf_counter() - started) / passes


def simulated(stays):
    with tempfile.TemporaryDirectory() as folder:
        raw = vitalnotes.simulate(Path(folder, "raw"), stays=stays)
        records, samples, settings = prepare(
            raw, settings_with(), Path(folder, "cache"), labelled=True
        )
        division = split_examples(records, samples, settings)
        charts = read_charts(records, division.samples, settings)
    return charts, [division.examples[name] for name in ("train", "validation")]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--stays", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    console.quiet = True
    charts, splits = simulated(options.stays)
    by_note, by_sentence = (our_inputs(charts, splits, pooling) for pooling in ("mean", "learnt"))
    padded, lengths = list(whole_stays(*by_note[1])), by_note[1][0].lengths
    print(f"{len(lengths):,} training stays of {lengths.mean():.0f} hours, at most {lengths.max()}")
    plain_epoch(padded[:4], settings_with().network)  # PyTorch imports much on first use
    # The default batch, and the paper's.
    for settings in (settings_with().network, settings_with(batch_size=16).network):
        jobs = {
            "plain padded loop": partial(plain_epoch, padded, settings),
            "ours, a vector a note": partial(train_network, *by_note, settings, 0),
            "ours, a vector a sentence": partial(train_network, *by_sentence, settings, 0),
        }
        rounds = [list(map(seconds_an_epoch, jobs.values())) for _ in range(options.repeats)]
        times = np.median(rounds, axis=0)
        print(f"Batches of {settings.batch_size} stays")
        for name, taken in zip(jobs, times, strict=True):
            print(f"  {name}: {taken:.2f} s, {times[0] / taken:.1f} times", flush=True)


if __name__ == "__main__":
    main()
