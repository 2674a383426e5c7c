"""Sentences that state an outcome. A risk, such as "DNR" or "prognosis poor", is no outcome."""

import re

from vitalnotes.text.splitting import sentence_spans

_DEATH = r"""
    died | dies | dying | death | dead | deceased | expired | passed\s+away | pronounced | morgue
    | autopsy | post-?\s?mortem | funeral | organ\s+(?:donation|bank) | hospice | cmo
    | comfort[\s-]+(?:care|measures?|only|focused) | palliative\s+(?:care|extubation)
    | terminal(?:ly)?\s+(?:wean|extubat)\w* | end[\s-]+of[\s-]+life
    | withdr[ae]w\w*\s+(?:of\s+)?(?:care|support|life|treatment)
    | (?:care|support|treatment)\s+(?:was\s+|is\s+)?withdrawn
"""
_SEPSIS = r"(?:uro)?sep(?:sis|tic\w*) | bactera?emi[ac] | blood\s?stream\s+infection"
_LISTED = r"(?P<list>(?:discharge|final)\s+diagnos[ie]s)"

# What a custom label means is unknown, so that task is searched for every kind.
_KINDS = {
    "death, comfort care": (_DEATH, None),
    "sepsis": (_SEPSIS, ("sepsis", "sepsis-onset", "phenotyping", "custom")),
    "final diagnoses": (_LISTED, ("sepsis", "sepsis-onset", "phenotyping", "custom")),
}

_NEGATED_BEFORE = re.compile(
    r"(?:\b(?:no|not|never|without|denie[sd]|decline[sd]|refuse[sd]|negative|r/o|rule out)|n't)"
    r"(?:[ \t\r\n-]+(?!but\b)[\w/']+){0,4}[\s-]+\Z",
    re.IGNORECASE,
)
_NEGATED_AFTER = re.compile(
    r"(?:\s+\w+){0,2}?(?:\s+(?:ruled out|unlikely|excluded|declined)\b|\s*:\s*(?:no|none)\b)",
    re.IGNORECASE,
)
_PARAGRAPH_END = re.compile(r"\n\s*\n|\Z")


def outcome_words(task: str) -> tuple[re.Pattern[str], list[str]]:
    """The words that state a task's outcome, and the names of their kinds."""
    kinds = {name: words for name, (words, tasks) in _KINDS.items() if not tasks or task in tasks}
    return re.compile(rf"\b(?:{'|'.join(kinds.values())})\b", re.I | re.VERBOSE), list(kinds)


def without_statements(text: str, words: re.Pattern[str]) -> tuple[str, int]:
    """A note less its statements, and how many they were. A list goes with its heading."""
    if not words.search(text):
        return text, 0
    kept, done, removed = [], 0, 0
    for start, end in sentence_spans(text):
        stated = [
            match
            for match in words.finditer(text, start, end)
            if not _NEGATED_BEFORE.search(text, start, match.start())
            and not _NEGATED_AFTER.match(text, match.end(), end)
        ]
        if stated and start >= done:
            kept.append(text[done:start])
            is_list = any(match.lastgroup == "list" for match in stated)
            done = next(_PARAGRAPH_END.finditer(text, end)).start() if is_list else end
            removed += 1
    return "".join([*kept, text[done:]]), removed
