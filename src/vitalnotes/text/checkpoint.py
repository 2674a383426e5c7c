"""An encoder's files: finding or fetching them, and reading its settings and tokenizer."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
from tokenizers.implementations.bert_wordpiece import BertWordPieceTokenizer
from tokenizers.normalizers import BertNormalizer

from vitalnotes.errors import InputError
from vitalnotes.progress import progress

# The Hugging Face libraries read these when they are first imported.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
os.environ.setdefault("HF_HUB_VERBOSITY", "error")
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")

_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json")
_SETTINGS = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "merges.txt")
_SECONDS_TO_ANSWER = 10


def unusable(name: str, cause: str) -> InputError:
    """The error for an encoder that cannot be had or read."""
    return InputError(
        f"--encoder {name}",
        cause,
        "Give a Hugging Face name that this machine can download, or a folder that holds a "
        "BERT-like model's config.json, weights and vocabulary",
    )


@contextmanager
def reading(name: str, part: str) -> Iterator[None]:
    """Blame the encoder's files for a failure. Their readers raise errors of every kind."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise unusable(name, f"its {part} cannot be read ({type(error).__name__})") from error


def find_folder(name: str) -> Path:
    """The encoder's folder. The network is used only for a name that is not yet on disk."""
    folder = Path(name).expanduser()
    if not (name and folder.is_dir()):
        if folder.exists() or name.startswith((".", "~")) or folder.is_absolute():
            raise unusable(name, "there is no such folder")
        folder = _hub_folder(name)
    if lacking := _lacking(folder):
        raise unusable(name, f"it has no {lacking}")
    return folder.absolute()


def weight_files(folder: Path) -> list[Path]:
    """The files of weights, in the safer format if there are both."""
    shards = (sorted(folder.glob(file.replace(".", "-*-of-*."))) for file in _WEIGHTS)
    whole = ([folder / file] for file in _WEIGHTS if (folder / file).is_file())
    return next(whole, None) or next(filter(None, shards), [])


def read_config(folder: Path) -> dict[str, Any]:
    """The network's settings, less those that say where and by what it was saved."""
    # Checkpoints of Bio_ClinicalBERT's age may name no type.
    config = {"model_type": "bert"} | json.loads((folder / "config.json").read_bytes())
    return {k: v for k, v in config.items() if k not in ("_name_or_path", "transformers_version")}


def longest_chunk(config: dict[str, Any]) -> int:
    """In word pieces between the two marks. RoBERTa and its kin number their positions from 2."""
    return config["max_position_embeddings"] - (2 if config["model_type"] == "bert" else 4)


def read_tokenizer(folder: Path, model_type: str) -> Tokenizer:
    """A tokenizer that never pads or truncates, and whose casing is set here."""
    if (folder / "tokenizer.json").is_file():
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    elif model_type == "bert":
        tokenizer = Tokenizer.from_str(BertWordPieceTokenizer(str(folder / "vocab.txt")).to_str())
    else:
        from transformers import AutoTokenizer

        loaded: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        tokenizer = loaded.backend_tokenizer
    if isinstance(tokenizer.normalizer, BertNormalizer):
        settings = folder / "tokenizer_config.json"
        stated = json.loads(settings.read_bytes()) if settings.is_file() else {}
        # Bio_ClinicalBERT is cased but does not say so, and the libraries then lower-case.
        cased = any(piece.isalpha() and piece.istitle() for piece in tokenizer.get_vocab())
        tokenizer.normalizer.lowercase = stated.get("do_lower_case", not cased)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def read_network(name: str, folder: Path, dtype: Any) -> Any:
    """The encoder as Transformers builds it, with every weight but the unused pooler's."""
    from transformers import AutoConfig, AutoModel
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    with reading(name, "weights"):
        network, report = AutoModel.from_pretrained(
            folder,
            config=AutoConfig.for_model(**read_config(folder)),
            dtype=dtype,
            trust_remote_code=False,
            output_loading_info=True,
        )
    if any(not key.startswith("pooler.") for key in report["missing_keys"]):
        raise unusable(name, "some of its weights are missing")
    network.pooler = None
    return network


def _lacking(folder: Path) -> str | None:
    if not (folder / "config.json").is_file():
        return "config.json"
    if not any((folder / file).is_file() for file in _VOCABULARIES):
        return " or ".join(_VOCABULARIES)
    return None if weight_files(folder) else " or ".join(_WEIGHTS)


def _hub_folder(name: str) -> Path:
    import huggingface_hub as hub

    try:
        config = hub.try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and not _lacking(Path(config).parent):
            return Path(config).parent
        return _download(name)
    except Exception as error:
        cause = f"it is not on this machine and cannot be downloaded ({type(error).__name__})"
        raise unusable(name, cause) from error


def _download(name: str) -> Path:
    import huggingface_hub as hub
    from huggingface_hub.errors import EntryNotFoundError

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    # A download retries for minutes where there is no network. This asks once.
    hub.get_hf_file_metadata(hub.hf_hub_url(name, "config.json"), timeout=_SECONDS_TO_ANSWER)
    with progress(f"Downloading {name}", unit="files") as advance:
        folder = Path(hub.hf_hub_download(name, "config.json")).parent
        # Weights come last, so that an interrupted download never looks whole.
        for file in (*_SETTINGS, *_VOCABULARIES, *_WEIGHTS):
            if file not in _WEIGHTS or not weight_files(folder):
                try:
                    hub.hf_hub_download(name, file)
                    advance(1)
                except EntryNotFoundError as error:
                    # A mirror's bare 404 is reported like a lost connection, but for its cause.
                    answer = getattr(error.__cause__, "response", None)
                    if getattr(answer, "status_code", None) != HTTPStatus.NOT_FOUND:
                        raise
    return folder
