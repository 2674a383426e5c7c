"""Where the sentences of a clinical note start and end.

Notes are hard-wrapped, and many lines have no full stop, so a line break may or may not end one.
"""

import re
from collections.abc import Iterator

_FULL_LINE = 55  # Characters. Charting systems wrap at 60 to 80.
# Run-on text is cut, so that one withheld word cannot take a whole note with it.
_STOPPED_PIECE = re.compile(r"\S.{0,1000}(?<=\S)(?!\S)|\S+", re.DOTALL)
_UNSTOPPED_PIECE = re.compile(r"\S.{0,300}(?<=\S)(?!\S)|\S+", re.DOTALL)

_ABBREVIATIONS = ("dr", "mr", "mrs", "vs", "approx", "e.g", "i.e", "p.o", "i.v", "i.d", "staph")
_STOP = re.compile(
    r"\."
    + "".join(rf"(?<!\b(?i:{re.escape(short)})\.)" for short in _ABBREVIATIONS)
    + r"(?!(?<=(?<![\w/'])[A-Za-z]\.)\s{1,2}[a-z])"  # E. coli
    + r"(?<!^\d\.)(?<!^\d\d\.)"  # The number of a list's item.
    + r"[\"')\]]?(?:(?=[\s,]|\Z)|(?<=[a-z]{2}\.)(?=[A-Z]))"
    # In notes "?" before a word means "possible", so it ends a sentence only after one.
    + r"|[!?](?<=\w[!?])(?=\s|\Z)"
    + r"|\.(?=\r?\n[A-Z][^\n:.]{0,120}:)",
    re.MULTILINE,
)
_ITEM = re.compile(
    r"[-*#\u2022]+(?!\d)|\d{1,2}[.)]\s|(?:[A-Z][\w /&()-]{0,40}|[a-z/]{1,12}):(?!\d)"
)
_CAPITALISED = re.compile(r"[A-Z][a-z]")
_DANGLING = re.compile(
    r"(?:,|\b(?:an|and|as|at|but|by|for|from|had|has|in|is|of|on|or|the|to|was|with|without))$",
    re.I,
)


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Each sentence's start and end, in order. Together they cover all but white space."""
    stops = [stop.end() for stop in _STOP.finditer(text)]
    line_start = 0
    for start, end in zip([0, *stops], [*stops, len(text)], strict=True):
        last_break = text.rfind("\n", start, end)
        stopped = bool(stops) and end <= stops[-1]
        if last_break < 0:
            runs = [(start, end, stopped)]
        else:
            runs = _join_wrapped(text[start:end], start, start - line_start, stopped, bool(stops))
            line_start = last_break + 1
        for first, last, has_stop in runs:
            for piece in (_STOPPED_PIECE if has_stop else _UNSTOPPED_PIECE).finditer(
                text, first, last
            ):
                yield piece.span()


def _join_wrapped(
    passage: str, start: int, column: int, stopped: bool, punctuated: bool
) -> list[tuple[int, int, bool]]:
    """The runs of lines in a passage with no full stop inside, and whether one ends each."""
    lines = passage.split("\n")
    runs = []
    end = below_start = start + len(passage)
    for number in range(len(lines) - 1, 0, -1):
        below_start -= len(lines[number]) + 1
        above, below = lines[number - 1].rstrip(), lines[number].strip()
        full = len(above) + (column if number == 1 else 0) >= _FULL_LINE
        signs = stopped + (full and punctuated) + (not _CAPITALISED.match(below))
        wrapped = (signs >= 2 and not _ITEM.match(below)) or _DANGLING.search(above[-8:])
        if not (above and below and wrapped):
            runs.append((below_start + 1, end, stopped))
            end, stopped = below_start, False
    runs.append((start, end, stopped))
    return runs[::-1]
