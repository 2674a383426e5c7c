"""Which encoder a network was trained with, and loading that one again."""

from pathlib import Path

from pydantic import BaseModel

from vitalnotes.errors import InputError
from vitalnotes.models.model import Context
from vitalnotes.text.encoder import Encoder, load_encoder


def named_encoder(context: Context) -> Encoder:
    settings = context.settings
    return load_encoder(settings.encoder, device=settings.device, cache=context.cache)


class EncoderUsed(BaseModel, frozen=True):
    """What a saved model keeps of its encoder."""

    fingerprint: str
    precision: str
    width: int

    @classmethod
    def of(cls, encoder: Encoder) -> "EncoderUsed":
        return cls(
            fingerprint=encoder.fingerprint, precision=encoder.precision, width=encoder.width
        )

    def load(self, context: Context) -> Encoder:
        """The encoder that the settings name, which must be this one."""
        encoder = named_encoder(context)
        if encoder.fingerprint != self.fingerprint:
            cause = "it is not the encoder that this model was trained with"
            raise InputError(f"--encoder {encoder.name}", cause, "Name that one, or a copy of it")
        return encoder

    def described(self, context: Context, state: str = "frozen") -> str:
        name = Path(context.settings.encoder).name
        return f"{name}, {state}, {self.precision}, hash {self.fingerprint}"
