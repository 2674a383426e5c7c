"""What the user sees of long work, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

_SECONDS_BETWEEN_LOG_LINES = 10

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    """Tell the user one thing. It may hold counts and names of files, never patient data."""
    console.print(message)


@contextmanager
def progress(
    work: str, total: int | None = None, unit: str = ""
) -> Iterator[Callable[[int], None]]:
    """Yield a function that adds to the amount done.

    A terminal shows a bar. A log file gets a line every ten seconds, so quick work is silent.
    """
    live = console.is_terminal or (console.is_jupyter and find_spec("ipywidgets"))
    done = 0
    with _bar(work, total) if live else _log_lines() as show:

        def advance(amount: int) -> None:
            nonlocal done
            done += amount
            show(done, f"{work}: {done:,}{f' of {total:,}' if total else ''} {unit}".rstrip())

        yield advance


@contextmanager
def _bar(work: str, total: int | None) -> Iterator[Callable[[int, str], None]]:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(work, total=total)
        yield lambda done, line: bar.update(task, completed=done, description=line)


@contextmanager
def _log_lines() -> Iterator[Callable[[int, str], None]]:
    logged_at = time.monotonic()

    def log(done: int, line: str) -> None:
        nonlocal logged_at
        if time.monotonic() - logged_at > _SECONDS_BETWEEN_LOG_LINES:
            logged_at = time.monotonic()
            say(line)

    yield log
