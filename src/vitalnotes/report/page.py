"""Filling a template. Whatever is not `Markup` appears as text."""

from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from vitalnotes.storage.atomic import atomic_file


def write_page(path: Path, template: str, **values: object) -> None:
    """Write one self-contained HTML file from a template in `report/templates`."""
    environment = Environment(
        loader=PackageLoader("vitalnotes.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(thousands="{:,}".format, decimal=_decimal, span=_span)
    with atomic_file(path) as partial:
        partial.write_bytes(environment.get_template(template).render(values).encode())


def _decimal(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def _span(interval: Mapping[str, float | None]) -> str:
    if interval["low"] is None:
        return "undefined"
    return f"{_decimal(interval['low'])} to {_decimal(interval['high'])}"
