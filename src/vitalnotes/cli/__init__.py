"""The command line: a thin skin. Each command passes its parameters, by name, to the API."""

import os  # noqa: I001
import sys
import traceback

# Each module adds its commands, and the help lists them in this order.
from vitalnotes.cli import runs, data, judging, explaining, auditing, studying, serving  # noqa: F401
from vitalnotes.cli.app import app
from vitalnotes.errors import InputError
from vitalnotes.storage.room import lack_of_room

_WHOLE_ERRORS = "VITALNOTES_DEBUG"


def main() -> None:
    """What the user can mend ends in one message and exit 2, and a fault of ours in exit 3."""
    try:
        app(prog_name="vitalnotes")
    except Exception as error:
        if os.environ.get(_WHOLE_ERRORS):
            traceback.print_exc()
        mistake = _mistake(error)
        print(f"Error: {mistake or _fault(error)}", file=sys.stderr)
        sys.exit(2 if mistake else 3)


def _mistake(error: Exception) -> InputError | None:
    if isinstance(error, InputError):
        return error
    # Every output names itself when it finds no room, which leaves the cache.
    if full := lack_of_room(error, "The --cache folder"):
        return full
    if isinstance(error, OSError):
        mend = "Check the path and its permissions"
        return InputError(str(error.filename or "A file"), error.strerror or str(error), mend)
    return None


def _fault(error: Exception) -> str:
    places = "".join(traceback.format_tb(error.__traceback__))
    return (
        f"vitalnotes failed with {type(error).__name__} at\n{places}"
        f"The message is held back, as it may quote patient data. {_WHOLE_ERRORS}=1 shows it."
    )
