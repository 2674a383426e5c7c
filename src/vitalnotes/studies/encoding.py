"""Encodes a study's notes before its runs start, so that no two workers encode the same one."""

from collections.abc import Iterable, Mapping

from vitalnotes.models.encoder_use import named_encoder
from vitalnotes.scoring.saved_model import model_context
from vitalnotes.settings import Settings
from vitalnotes.storage.cache import Cache
from vitalnotes.studies.request import Job
from vitalnotes.studies.shared_charts import count_notes, open_notes
from vitalnotes.studies.work import Order
from vitalnotes.tasks import find_task
from vitalnotes.text.encoder import Encoder
from vitalnotes.text.vectors import chunk_vectors

# A model that is missing here still works: each of its runs encodes what the cache lacks.
_READ_THROUGH_AN_ENCODER = (
    *("ptsm+cnm", "cnm", "lstm+cnm", "bilstm+cnm", "gru+cnm"),
    *("crossmodal", "crossmodal-notes", "lstm-notes", "lstm+notes"),
)


def needs_encoder(order: Order) -> bool:
    settings = order.settings
    reads = settings.model in _READ_THROUGH_AN_ENCODER and settings.note_types != ()
    return reads and count_notes(order.charts) > 0


class Encoding:
    """Remembers what it has put in the cache."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._encoders: dict[tuple[str, str], Encoder] = {}
        self._encoded: set[object] = set()

    def with_hashes(self, orders: Mapping[Job, Order]) -> dict[Job, Order]:
        """An encoder that cannot be had stops the study here, before any run."""
        return {
            job: order._replace(encoder=self._encoder(order.settings).fingerprint)
            if needs_encoder(order)
            else order
            for job, order in orders.items()
        }

    def fill_cache(self, orders: Iterable[Order]) -> None:
        for order in orders:
            settings, types = order.settings, order.settings.note_types
            tokens, cleaned = settings.network.chunk_tokens, settings.network.clean_text
            reading = order.cohort, order.encoder, settings.device, tokens, cleaned, types
            if reading not in self._encoded and reads_chunks(order):
                chunk_vectors(
                    self._encoder(settings),
                    open_notes(order.charts, types).text.tolist(),
                    withheld=find_task(settings.task).withheld,
                    chunk_tokens=tokens,
                    cleaned=cleaned,
                )
                self._encoded.add(reading)
        self._encoders.clear()  # their weights would crowd the runs

    def _encoder(self, settings: Settings) -> Encoder:
        if (name := (settings.encoder, settings.device)) not in self._encoders:
            self._encoders[name] = named_encoder(model_context(settings, self._cache))
        return self._encoders[name]


def reads_chunks(order: Order) -> bool:
    """Joined notes are encoded by the run itself."""
    network = order.settings.network
    return needs_encoder(order) and not (network.fine_tune or network.sequence_length)
