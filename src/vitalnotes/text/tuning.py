"""An encoder whose weights learn, and the files that make it an ordinary encoder again."""

import json
import shutil
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

from vitalnotes.text import checkpoint
from vitalnotes.text.encoder import Encoder

_CASING = "tokenizer_config.json"
FILES = "config.json", "tokenizer.json", _CASING, "model.safetensors"


class TunableEncoder(nn.Module):
    """The table of word pieces stays frozen: its changed rows would list the patients' words."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self._origin, self._width = encoder.folder, encoder.width
        self._config = checkpoint.read_config(encoder.folder)
        self._cls, self._sep = encoder.marks
        self.model = checkpoint.read_network(encoder.name, encoder.folder, torch.float32)
        self.model.get_input_embeddings().requires_grad_(False)

    def forward(self, pieces: Tensor, lengths: Tensor) -> Tensor:
        """`[chunks, longest]` and `[chunks]` to the `[CLS]` vectors `[chunks, width]`."""
        if not len(pieces):
            return torch.zeros(0, self._width, device=pieces.device)
        places = torch.arange(pieces.shape[1] + 2, device=pieces.device)
        ids = functional.pad(pieces.long(), (1, 1), value=self._cls)
        ids = ids.masked_fill(places == lengths[:, None] + 1, self._sep)
        return self.model(input_ids=ids, attention_mask=places <= lengths[:, None] + 1)[0][:, 0]

    def write(self, folder: Path) -> None:
        """Write `FILES`, which `load_encoder` reads."""
        config, tokenizer, casing, weights = (folder / name for name in FILES)
        config.write_text(json.dumps(self._config), encoding="utf-8")
        checkpoint.read_tokenizer(self._origin, self._config["model_type"]).save(str(tokenizer))
        if (self._origin / _CASING).is_file():
            shutil.copyfile(self._origin / _CASING, casing)
        else:
            casing.write_text("{}", encoding="utf-8")
        save_file(self.model.state_dict(), weights, {"format": "pt"})
