"""The application that each command joins."""

from typing import Annotated

from typer import Exit, Option, Typer, echo

from vitalnotes.version import __version__

# A pretty traceback would print local variables, which can hold patient data.
app = Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(asked: bool) -> None:
    if asked:
        echo(f"vitalnotes {__version__}")
        raise Exit


@app.callback()
def vitalnotes(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Predict ICU outcomes from vital signs, labs and clinical notes."""
