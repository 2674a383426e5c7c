"""What explanations say of a cohort. Nothing here holds note text or one patient's row."""

from dataclasses import dataclass
from typing import Literal

Removed = Literal["variables", "notes", "words"]
Ranking = Literal["contribution", "cross-attention", "attention rollout"]


@dataclass(frozen=True)
class Importance:
    """In log-odds, as a mean over the sampled stays. One that lacks it counts as 0."""

    name: str
    size: float  # how far the prediction moves without it, in either direction
    low: float  # a 95% interval of `size`
    high: float
    stays: int  # the sampled stays that had it


@dataclass(frozen=True)
class Trial:
    """How far the log-odds move without what a ranking puts first, and as much at random."""

    removed: Removed
    ranking: Ranking
    stays: int
    moved: float
    at_random: float
    low: float  # a 95% interval of `moved - at_random`
    high: float
    passed: bool  # the interval lies above 0


@dataclass(frozen=True)
class CohortExplanation:
    """Importances fall in size. `advice` says which ranking to trust, and `method` is a caption."""

    stays: int
    variables: tuple[Importance, ...]
    note_types: tuple[Importance, ...]
    trials: tuple[Trial, ...]
    advice: str
    method: str
