import io

from rich.console import Console

from vitalnotes import progress as shown
from vitalnotes.progress import progress


def test_a_log_gets_a_line_only_after_ten_seconds(monkeypatch, capsys):
    now = [0]
    monkeypatch.setattr("vitalnotes.progress.time.monotonic", lambda: now[0])
    with progress("Reading", 4000, "notes") as advance:
        for now[0] in (5, 11, 20, 22):
            advance(1000)
    assert capsys.readouterr().err == (
        "Reading: 2,000 of 4,000 notes\nReading: 4,000 of 4,000 notes\n"
    )


def test_a_terminal_gets_a_bar(monkeypatch):
    terminal = Console(file=io.StringIO(), force_terminal=True, force_interactive=True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(shown, "console", terminal)
    with progress("Reading [notes]", 4) as advance:
        advance(3)
    assert "Reading [notes]: 3 of 4" in terminal.file.getvalue()
