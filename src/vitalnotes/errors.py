"""The error that a user can mend."""

from collections.abc import Iterable
from importlib.util import find_spec
from os import PathLike


class InputError(Exception):
    """A mistake in a file or an option. The command prints it and exits 2.

    No part may quote patient data: name the file, line and column instead.
    """

    def __init__(self, where: str | PathLike[str], cause: str, mend: str) -> None:
        super().__init__(where, cause, mend)

    def __str__(self) -> str:
        where, cause, mend = self.args
        return f"{where}: {cause}. {mend}."


def unknown_value(option: str, value: str, known: Iterable[str]) -> InputError:
    """The error for an option whose value is none of those that it takes."""
    return InputError(option, f"'{value}' is unknown", f"Choose one of: {', '.join(known)}")


def require(where: str, extra: str, *packages: str) -> None:
    """Refuse what needs an extra that is not installed."""
    for package in packages:
        if not find_spec(package):
            cause = f"it needs {package}, which is not installed"
            raise InputError(where, cause, f'Run: pip install "vitalnotes[{extra}]"')
