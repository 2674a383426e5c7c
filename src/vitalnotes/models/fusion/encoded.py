"""Notes through a pretrained encoder: the one that the settings name, or the model's tuned copy."""

import shutil
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from vitalnotes.charts import Charts, Rows
from vitalnotes.models.chunk_bags import ChunkBags, chunk_bags
from vitalnotes.models.encoder_use import EncoderUsed, named_encoder
from vitalnotes.models.fusion.joined import Joined, join_notes, sequence_length
from vitalnotes.models.model import Context, Examples
from vitalnotes.models.network_settings import chunking
from vitalnotes.progress import say
from vitalnotes.storage.scratch import NEW, scratch_in
from vitalnotes.text import tuning
from vitalnotes.text.encoder import Encoder, load_encoder
from vitalnotes.text.vectors import run_vectors

_USED = "encoder.json"
_MAY_MEMORISE = (
    "The fine-tuned encoder in this model can memorise the training patients' notes, rare words "
    "and names included. Guard the model as you guard the notes."
)


class _Used(EncoderUsed, frozen=True):
    """`fingerprint` is of the encoder before any tuning."""

    length: int | None  # of joined notes
    share_read: float = 1  # of the training patients' word pieces


@dataclass
class Encoded:
    """`tuned` is the folder of the model's own encoder, if it has one."""

    used: _Used
    context: Context
    tuned: Path | None = None

    @cached_property
    def encoder(self) -> Encoder:
        if not self.tuned:
            return self.used.load(self.context)
        device = self.context.settings.device
        return load_encoder(str(self.tuned), device=device, cache=self.context.cache)

    @property
    def width(self) -> int:
        return self.used.width

    @property
    def method(self) -> dict[str, str]:
        used = self.used
        method = {"Encoder": used.described(self.context, "fine-tuned" if self.tuned else "frozen")}
        if used.length:
            method["Notes"] = (
                f"joined and cut at {used.length} word pieces, which drops "
                f"{1 - used.share_read:.0%} of the training patients' text"
            )
        if self.tuned:
            method["Privacy"] = _MAY_MEMORISE
        return method

    def bags(self, charts: Charts, rows: Rows) -> ChunkBags:
        if not len(charts.notes.stay):
            none = np.zeros(len(rows.stay), np.int64)
            return ChunkBags(np.zeros((0, self.width), np.float32), none[:0], none, none)
        if self.used.length:
            return self.joined_bags(join_notes(charts, rows, self.encoder, self.context))
        tokens = self.context.settings.network.chunk_tokens
        return chunk_bags(charts, rows, self.encoder, self.context.withheld, tokens)

    def joined_bags(self, joined: Joined) -> ChunkBags:
        """One chunk for each row that has any text."""
        noted, counts = np.flatnonzero(joined.lengths), np.sign(joined.lengths)
        runs = [joined.pieces[row, : joined.lengths[row]] for row in noted]
        lines, table = run_vectors(self.encoder, runs)
        return ChunkBags(table, lines, np.cumsum(counts) - counts, counts)

    def join_splits(self, charts: Charts, splits: Sequence[Examples]) -> list[Joined]:
        """The first split trains, and what its cut drops is kept for the report."""
        joined = [join_notes(charts, one.rows, self.encoder, self.context) for one in splits]
        self.used = self.used.model_copy(update={"share_read": joined[0].share_read})
        return joined

    def after_tuning(self, learnt: tuning.TunableEncoder) -> "Encoded":
        """The tuned encoder is read from files at once, just as a saved model will read it.

        They go with the model, or after a kill with the next fine-tuning.
        """
        cache, held = self.context.cache, ExitStack()
        parent = cache.folder("tuned") if cache else Path(tempfile.gettempdir())
        folder = held.enter_context(scratch_in(parent)) / NEW
        tuned = Encoded(self.used, self.context, folder)
        weakref.finalize(tuned, held.close)
        learnt.write(folder)
        say(_MAY_MEMORISE)
        tuned.used = self.used.model_copy(update={"precision": tuned.encoder.precision})
        return tuned

    def save(self, folder: Path) -> None:
        (folder / _USED).write_text(self.used.model_dump_json(), encoding="utf-8")
        if self.tuned:
            for name in tuning.FILES:
                shutil.copyfile(self.tuned / name, folder / name)


def open_encoded(context: Context) -> Encoded:
    encoder, settings = named_encoder(context), context.settings.network
    joins = chunking(context.settings) == "joined"
    used = _Used(
        length=sequence_length(encoder, settings) if joins else None,
        fingerprint=encoder.fingerprint,
        precision="float32" if settings.fine_tune else encoder.precision,
        width=encoder.width,
    )
    encoded = Encoded(used, context)
    encoded.encoder = encoder
    return encoded


def load_encoded(folder: Path, context: Context) -> Encoded:
    used = _Used.model_validate_json((folder / _USED).read_bytes())
    return Encoded(used, context, folder.absolute() if context.settings.network.fine_tune else None)
