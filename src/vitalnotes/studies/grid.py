"""A user's own study: shared settings, named variants and a grid, in one TOML file."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial, reduce
from itertools import product
from pathlib import Path
from typing import Any

from vitalnotes.errors import InputError
from vitalnotes.report.study import Section
from vitalnotes.settings import Settings, read_config
from vitalnotes.settings.layers import layered
from vitalnotes.studies.bench import Bench
from vitalnotes.studies.request import Job, Request, Variants
from vitalnotes.studies.study import Conclusions, Study
from vitalnotes.studies.tables import WITH_DEVIATION, Means, result_lines

_NAME = re.compile(r"\w[^,\x00-\x1f]*")


def nested(dotted: Mapping[str, Any]) -> dict[str, Any]:
    """`{"network.width": 32}` as `{"network": {"width": 32}}`."""
    wrap = lambda inner, key: {key: inner}  # noqa: E731
    return layered(*(reduce(wrap, name.split(".")[::-1], value) for name, value in dotted.items()))


def read_grid(path: Path) -> Study:
    shared = read_config(path)
    shared.pop("data", None)
    grid, named, seeds = shared.pop("grid", {}), shared.pop("variants", {}), shared.pop("seeds", 5)
    if type(seeds) is not int or seeds < 1:
        raise InputError(f"{path}: seeds", "it is not a count", "Write it as in seeds = 5")
    if not isinstance(named, dict) or not all(isinstance(one, dict) for one in named.values()):
        raise InputError(
            f"{path}: variants", "it holds no tables", "Write [variants.NAME] for each"
        )
    for name in named:
        if not _NAME.fullmatch(name):
            mend = "Start it with a letter or a digit, and use no comma"
            raise InputError(f"{path}: variants", f"{name!r} is not allowed as a name", mend)
    if not isinstance(grid, dict):
        raise InputError(f"{path}: grid", "it is not a table", "Write [grid], with lists under it")
    axes = dict(_flat(grid))
    for name, values in axes.items():
        if not isinstance(values, list) or not values:
            mend = 'Under [grid] write lists, as in model = ["ptsm", "cnm"]'
            raise InputError(f"{path}: grid.{name}", "it is not a list of values", mend)
    if "seed" in axes:
        raise InputError(f"{path}: grid.seed", "seeds are counted", "Write seeds = N at the top")
    if not axes and not named:
        raise InputError(path, "it has no [grid] and no [variants.NAME]", "Add what is to vary")
    return Study(path.stem, partial(_plan, path, shared, named, axes), _conduct, seeds=seeds)


def _flat(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _plan(
    path: Path, shared: dict[str, Any], named: Variants, axes: dict[str, list], request: Request
) -> list[Job]:
    """An option replaces the file's list for the same setting."""
    given = dict(_flat(request.given))
    axes = {name: [given[name]] if name in given else values for name, values in axes.items()}
    tasks, hours = axes.pop("task", [None]), axes.pop("hours", [None])
    variants = {}
    for (name, own), values in product((named or {"": {}}).items(), product(*axes.values())):
        point = dict(zip(axes, values, strict=True))
        variants[" ".join(filter(None, [name, *map(_spelled, point.items())])) or "all"] = layered(
            own, nested(point)
        )

    def check(values: Mapping[str, Any]) -> Settings:
        try:
            return request.check(values)
        except InputError as error:
            where, cause, mend = error.args
            if (name := str(where).removeprefix("--").replace("-", "_")) in given:
                raise
            raise InputError(f"{path}: {name}", cause, mend) from None

    return replace(request, check=check).jobs(request.chosen(variants), tasks, hours, shared)


def _spelled(setting: tuple[str, Any]) -> str:
    name, value = setting
    text = "+".join(map(str, value)) or "none" if isinstance(value, list) else str(value)
    return text if name == "model" else f"{name}={text}"


def _conduct(request: Request, jobs: list[Job], bench: Bench) -> Conclusions:
    done = bench.run(jobs)
    means, sections = Means(jobs, done), []
    for task in dict.fromkeys(problem.task for problem in means.problems):
        table, plot = means.by_hours(task)
        sections.append(Section(task.capitalize(), WITH_DEVIATION, table, [plot]))
    return Conclusions(result_lines(done), sections)
