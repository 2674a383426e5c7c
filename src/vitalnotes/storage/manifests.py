"""The JSON file that describes a store or a model, and carries its format version."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from vitalnotes.errors import InputError

# Raw files that have this file beside them are simulated, and reports on them say so.
SIMULATED = "SIMULATED"

M = TypeVar("M", bound=BaseModel)


def read_manifest(path: Path, kind: type[M], newest_format: int, mend: str) -> M:
    """Read a manifest, refusing by name one that a later release wrote."""
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > newest_format:
            raise InputError(
                path,
                f"it has format {content['format']}, and this release reads up to {newest_format}",
                "Upgrade vitalnotes",
            )
        return kind.model_validate(content)
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(path, "this file is missing or damaged", mend) from None
