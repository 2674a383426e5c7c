"""Figures in one style, as SVG for a page or a paper. The same figure gives the same bytes."""

import io
import re
import warnings
from collections.abc import Callable

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure

# Okabe and Ito's colours. Each mark also has its own shape, for print without colour.
BLUE, VERMILION, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#6b7280"
COLOURS = (BLUE, VERMILION, GREEN, "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "vitalnotes",
    "text.parse_math": False,
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titley": 1.0,  # a fixed place spares Matplotlib from measuring all the text around it
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8eaed",
    "legend.frameon": False,
    "legend.fontsize": 9,
}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ID = re.compile(r'( id="|href="#|url\(#)')


def svg_figure(name: str, inches: tuple[float, float], draw: Callable[[Figure], None]) -> Markup:
    """Draw in the pages' style. `name` is ours, never a user's, and unique on its page."""
    text = io.StringIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # Text stays text, so it is the reader's fonts that need the glyphs.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(figsize=inches)
        draw(figure)
        figure.savefig(text, format="svg", metadata=_NO_METADATA)
    svg = _NOT_XML.sub(" ", text.getvalue())
    svg = svg[svg.index("<svg") :].replace("<svg", '<svg stroke-linejoin="round"', 1)
    # Figures share a page, where ids must be unique and a style sheet would apply to everything.
    svg = re.sub(r"<style.*?</style>", "", svg, flags=re.DOTALL)
    return Markup(re.sub(r"<[^>]+>", lambda tag: _ID.sub(rf"\1{name}-", tag[0]), svg))
