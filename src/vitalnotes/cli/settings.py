"""The options that stand for settings. Each is written here once, for every command that has it."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

from typer import Option

from vitalnotes.cli import options as o
from vitalnotes.models import MODELS
from vitalnotes.tasks import TASKS

COHORT = {
    "task": Annotated[
        str | None, Option(help=f"{', '.join(TASKS)}.", autocompletion=lambda: TASKS)
    ],
    "hours": Annotated[
        int | None, Option(help="The prediction hour. Default: 48 for mortality, otherwise 24.")
    ],
    "protocol": Annotated[
        str | None, Option(help="safe (default), or paper to compare with published tables.")
    ],
    "variables": Annotated[
        str | None, Option(help="all (default), sepsis (40) or benchmark (17).")
    ],
    "lab_delay": Annotated[
        float | None, Option(help="Hours until a MIMIC-III lab counts. Default: 1.")
    ],
    "radiology_delay": Annotated[
        float | None, Option(help="Hours until a MIMIC-III radiology report counts. Default: 2.")
    ],
    "approximate_icd10": Annotated[
        bool | None,
        Option("--approximate-icd10", help="Label ICD-10 stays by an unvalidated Angus list."),
    ],
    "config": o.Config,
}

TRAINING = COHORT | {
    "model": Annotated[
        str | None,
        Option(
            help="ensemble (default), boosted, clock, or one of the papers' models.",
            autocompletion=lambda: MODELS,
        ),
    ],
    "effort": Annotated[str | None, Option(help="For ensemble: quick, normal (default) or best.")],
    "preset": Annotated[
        str | None, Option(help="paper: the whole method of the model's paper, with its protocol.")
    ],
    "encoder": o.Encoder,
    "split": Annotated[
        str | None, Option(help="benchmark, a date from which patients are tested, or a file.")
    ],
    "alert_rate": Annotated[
        float | None, Option(help="The share of samples to alert on, such as 0.05.")
    ],
    "seed": Annotated[int | None, Option(help="Default: 0.")],
    "device": o.Device,
}


def with_settings(options: Mapping[str, Any]) -> Callable[[Any], Any]:
    """Show Typer these options in place of a command's `**settings`, less any that it names itself.

    The help lists them where the command's parameters have their `*`.
    """

    def add_to(command: Any) -> Any:
        own = signature(command, eval_str=True).parameters
        shared = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option)
            for name, option in options.items()
            if name not in own
        ]
        *named, _settings = own.values()
        command.__signature__ = Signature(sorted(shared + named, key=lambda one: one.kind))
        return command

    return add_to
