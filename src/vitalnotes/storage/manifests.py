"""The JSON file that describes a store or a model, and carries its format version."""

import hashlib
import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from vitalnotes.errors import InputError
from vitalnotes.storage.scratch import recover_missing

# Raw files that have this file beside them are simulated, and reports on them say so.
SIMULATED = "SIMULATED"

M = TypeVar("M", bound=BaseModel)


def write_manifest(path: Path, manifest: BaseModel) -> None:
    """With a checksum, since one changed digit would still be JSON."""
    content = json.loads(manifest.model_dump_json())
    sealed = content | {"checksum": _checksum(content)}
    path.write_text(json.dumps(sealed, indent=1), encoding="utf-8")


def read_manifest(path: Path, kind: type[M], newest_format: int, mend: str) -> M:
    """Read a manifest, refusing by name one that a later release wrote."""
    if not path.exists():
        recover_missing(path.parent)
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > newest_format:
            raise InputError(
                path,
                f"it has format {content['format']}, and this release reads up to {newest_format}",
                "Upgrade vitalnotes",
            )
        if content.pop("checksum") != _checksum(content):
            raise ValueError
        return kind.model_validate(content)
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(path, "this file is missing or damaged", mend) from None


def file_checksum(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
