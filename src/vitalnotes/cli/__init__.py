"""The command line: a thin skin. Each command passes its parameters, by name, to the API."""

import sys  # noqa: I001

# Each module adds its commands, and the help lists them in this order.
from vitalnotes.cli import runs, data, judging, explaining, auditing, studying, serving  # noqa: F401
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
