"""The manual's pages, as blocks of code, command lines, links and headings."""

import re
import shlex
from functools import cache
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


class Block(NamedTuple):
    """A block with `title="name"` after its language is a file for the reader to save."""

    language: str
    file: str | None
    text: str


def page(name):
    return ROOT / "docs" / name


@cache
def _tokens(path):
    return MarkdownIt("commonmark").enable("table").parse(path.read_text("utf-8"))


def _inline(path, *kinds):
    return [one for token in _tokens(path) for one in token.children or () if one.type in kinds]


def blocks(path):
    fences = (token for token in _tokens(path) if token.type == "fence")
    heads = ((re.match(r'(\w*)(?: title="(.+)")?', one.info), one.content) for one in fences)
    return [Block(*head.groups(), text) for head, text in heads]


def commands(block):
    """The words of each command in a shell block. A quotation may run over several lines."""
    if block.language != "sh":
        return []
    lines = re.findall(r"(?:#.*|'[^']*'|[^'\n])+", block.text.replace("\\\n", " "))
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def inline_code(path):
    return [token.content for token in _inline(path, "code_inline")]


def links(path):
    return [
        one.attrGet("href") or one.attrGet("src") for one in _inline(path, "link_open", "image")
    ]


def anchors(path):
    """As GitHub makes them from the headings."""
    tokens = _tokens(path)
    titles = (tokens[i + 1].content for i, one in enumerate(tokens) if one.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}
