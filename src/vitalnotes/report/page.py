"""Filling a template. Whatever is not `Markup` appears as text."""

from base64 import b64encode
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from vitalnotes.storage.atomic import atomic_file


def write_page(path: Path, template: str, **values: object) -> None:
    """Write one self-contained HTML file from a template in `report/templates`."""
    with atomic_file(path) as partial:
        partial.write_bytes(_environment().get_template(template).render(values).encode())


@cache
def _environment() -> Environment:
    """It keeps the templates that it has compiled."""
    environment = Environment(
        loader=PackageLoader("vitalnotes.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        thousands="{:,}".format, decimal=_decimal, percent=_percent, span=_span, svg_url=_svg_url
    )
    return environment


def _decimal(value: float | None, spec: str = ".3f") -> str:
    return "undefined" if value is None else format(value, f"{spec[:-3]}z{spec[-3:]}")


def _percent(share: float | None) -> str:
    """Only nothing reads as 0%, and only all as 100%."""
    if share is None:
        return "undefined"
    distance = min(share, 1 - share)
    if 0 < distance < 0.0005:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return format(share, ".1%" if 0 < distance < 0.0995 else ".0%")


def _span(interval: Mapping[str, float | None], spec: str = ".3f") -> str:
    """`spec` is a format such as `+.3f`, or `%`. Resamples that all agree are no certainty."""
    if interval["low"] == interval["high"]:
        return "undefined"
    ends = interval["low"], interval["high"]
    return " to ".join(_percent(end) if spec == "%" else _decimal(end, spec) for end in ends)


def _svg_url(svg: str) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
