"""What a check concludes."""

from dataclasses import dataclass
from typing import Literal

QUESTIONS = {
    "future": "Do predictions change when the future is deleted or scrambled?",
    "splits": "Is a patient, or a copied note, in two splits?",
    "outcome_sentences": "Does the model lean on sentences that state the outcome?",
    "one_variable": "Does one variable, or the amount of data, predict suspiciously well?",
    "shuffled_labels": "Do shuffled labels score above chance?",
}


@dataclass(frozen=True)
class Verdict:
    """`evidence` holds counts, figures and names of variables, never patient text or ids."""

    check: str
    result: Literal["passed", "finding", "not applicable"]
    evidence: str

    @property
    def question(self) -> str:
        return QUESTIONS[self.check]


def judged(check: str, *evidence: str, found: bool) -> Verdict:
    return Verdict(check, "finding" if found else "passed", " ".join(evidence))


def not_applicable(check: str, reason: str) -> Verdict:
    return Verdict(check, "not applicable", reason)
