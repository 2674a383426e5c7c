"""The command line: a thin skin. Each command passes its parameters, by name, to the API."""

import sys

from vitalnotes.cli import auditing, data, judging, runs, serving  # noqa: F401  (each adds its commands)
from vitalnotes.cli.app import app
from vitalnotes.errors import InputError


def main() -> None:
    """A mistake that the user can mend ends in one message and exit 2."""
    try:
        app(prog_name="vitalnotes")
    except InputError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename or 'A file'}: {error.strerror or error}. "
        message += "Check the path, its permissions and the free space."
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)
