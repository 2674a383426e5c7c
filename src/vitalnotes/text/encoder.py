"""A frozen text encoder. Its weights are loaded only when a chunk has to be encoded."""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vitalnotes.storage.atomic import atomic_file
from vitalnotes.storage.cache import Cache, cache_key, file_states
from vitalnotes.storage.manifests import file_checksum
from vitalnotes.text import checkpoint
from vitalnotes.text.recent import Recent

if TYPE_CHECKING:
    from vitalnotes.text.engine import Engine


# Its word pieces differ between tokenizers that treat case, accents or scripts differently.
_TOKENIZER_PROBE = "The Patient's BP: 98.6\u00b0, caf\u00e9 \u00c9 \u4e2d\u6587\tNo\nFEVER"


class Encoder:
    """Turns text into word pieces, and runs of word pieces into `[CLS]` vectors."""

    def __init__(self, name: str, folder: Path, device: str, cache: Cache | None) -> None:
        self.name, self.folder, self.cache, self._device = name, folder, cache, device
        with checkpoint.reading(name, "config.json"):
            self._config = config = checkpoint.read_config(folder)
            self.width: int = config.get("hidden_size") or config["dim"]
            self.longest_chunk = checkpoint.longest_chunk(config)
            words = config["vocab_size"]
        with checkpoint.reading(name, "tokenizer"):
            self._tokenizer = checkpoint.read_tokenizer(folder, config["model_type"])
        if len(marks := self._tokenizer.encode("").ids) != 2:
            raise checkpoint.unusable(name, "its tokenizer has no [CLS] and [SEP]")
        if self._tokenizer.get_vocab_size() > words:
            raise checkpoint.unusable(name, "its vocabulary is larger than config.json says")
        self.marks = marks[0], marks[1]
        # A note that spells "[SEP]" is still only text.
        self._tokenizer.encode_special_tokens = True

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the weights, settings and tokenizer, the same on every machine."""
        files = checkpoint.weight_files(self.folder)
        weights = self._remembered(file_states(files), lambda: "".join(map(file_checksum, files)))
        parts = weights, self._config, self._tokenizer.get_vocab(), self.pieces([_TOKENIZER_PROBE])
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]

    @cached_property
    def precision(self) -> str:
        """The fastest arithmetic of this device that is faithful to float32 on this encoder."""
        if self.cache is None:
            return self._engine.fastest_faithful()
        return self._remembered(
            [self.fingerprint, self._engine.hardware], self._engine.fastest_faithful
        )

    @cached_property
    def recent(self) -> Recent:
        """Where its vectors are kept when it has no cache."""
        return Recent(self.width)

    def pieces(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's word pieces, whole and without `[CLS]` or `[SEP]`."""
        encodings = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def word_pieces(self, words: Sequence[str]) -> list[list[int]]:
        """Byte-pair tokenizers mark the start of a word by the space before it."""
        return self.pieces([f" {word}" for word in words])

    def placed_pieces(self, texts: Sequence[str]) -> list[tuple[list[int], list[tuple[int, int]]]]:
        """Each text's word pieces, and where in it each begins and ends."""
        encodings = self._tokenizer.encode_batch(texts, add_special_tokens=False)
        return [(encoding.ids, encoding.offsets) for encoding in encodings]

    def encode(self, chunks: Sequence[Sequence[int]]) -> NDArray[np.float32]:
        """The `[CLS]` vector of each run of word pieces: [chunks, width]. Nothing is cached."""
        return self._engine.encode(chunks, self.precision)

    @cached_property
    def _engine(self) -> "Engine":
        from vitalnotes.text.engine import Engine

        return Engine(self.name, self.folder, self._config, self._device, self.pieces, self.marks)

    def _remembered(self, depends_on: object, find: Callable[[], str]) -> str:
        if self.cache is None:
            return find()
        key = cache_key(depends_on)
        path = self.cache.folder("encoders") / key
        with suppress(OSError, ValueError):
            answer, seal = path.read_text().split()
            if seal == cache_key(key, answer):
                return answer
        answer = find()
        with atomic_file(path) as partial:
            partial.write_text(f"{answer} {cache_key(key, answer)}")
        return answer


def load_encoder(name: str, *, device: str = "auto", cache: Cache | None) -> Encoder:
    """The encoder with this Hugging Face name or in this folder, and never any other."""
    return Encoder(name, checkpoint.find_folder(name), device, cache)
