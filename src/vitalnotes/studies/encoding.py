"""Encodes a study's notes before its runs start, so that no two workers encode the same one."""

from collections.abc import Iterable, Mapping

from vitalnotes.models import find_model
from vitalnotes.models.encoder_use import named_encoder
from vitalnotes.models.network_settings import chunking
from vitalnotes.scoring.saved_model import model_context
from vitalnotes.settings import Settings
from vitalnotes.storage.cache import Cache
from vitalnotes.studies.request import Job
from vitalnotes.studies.shared_charts import count_notes, open_notes
from vitalnotes.studies.work import Order
from vitalnotes.tasks import find_task
from vitalnotes.text.encoder import Encoder
from vitalnotes.text.vectors import chunk_vectors


def needs_encoder(order: Order) -> bool:
    settings = order.settings
    reads = find_model(str(settings.model)).encodes and settings.note_types != ()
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
            tokens, cleaned = settings.network.chunk_tokens, chunking(settings) != "written"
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
    """Joined notes are encoded by the first run that needs them."""
    return needs_encoder(order) and chunking(order.settings) != "joined"
