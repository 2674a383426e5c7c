import pytest

from tests.tiny_encoder import write_tiny_encoder
from vitalnotes.text.encoder import Encoder


@pytest.fixture
def folder(tmp_path):
    return write_tiny_encoder(tmp_path / "encoder")


@pytest.fixture
def encoded(monkeypatch):
    """Every chunk that reaches an encoder's network."""
    seen, encode = [], Encoder.encode

    def record(encoder, chunks):
        seen.extend(chunks)
        return encode(encoder, chunks)

    monkeypatch.setattr(Encoder, "encode", record)
    return seen
