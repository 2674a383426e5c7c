"""Follows a page in the working folder as a reader would, in this process and at a small size."""

import argparse
import runpy
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock
from urllib.request import Request, urlopen

import pytest

import vitalnotes
from tests.docs.pages import blocks, commands
from tests.tiny_encoder import write_tiny_encoder
from vitalnotes import simulator, sources
from vitalnotes.api import checking
from vitalnotes.cli import main
from vitalnotes.models import MODELS
from vitalnotes.settings.layers import layered
from vitalnotes.tasks import TASKS
from vitalnotes.text import checkpoint

OTHER_HOSPITAL = "other-hospital"
_STAND_INS = {"DATA": OTHER_HOSPITAL, "data/eicu-demo": OTHER_HOSPITAL, "RUN": "run"}
_QUICK = {"effort": "quick", "network": {"epochs": 1, "width": 8, "layers": 1}}
_SHORT_NOTES = {"network": {"sequence_length": 16}}
_MOST_STAYS = 400

_CURL = argparse.ArgumentParser()
_CURL.add_argument("url")
_CURL.add_argument("-H", action="append", default=[])
_CURL.add_argument("-d", type=str.encode)


@contextmanager
def own_registries():
    """What a script lists is forgotten, as when its process ends."""
    with (
        mock.patch.object(sources, "SOURCES", sources.SOURCES[:]),
        mock.patch.dict(TASKS),
        mock.patch.dict(MODELS),
    ):
        yield


class Reader:
    """`names` is what the page's Python defined, and `answers` what its requests got."""

    def __init__(self):
        self.names, self.answers = {}, []

    def follow(self, path):
        with pytest.MonkeyPatch.context() as self._patch, ExitStack() as self._servers:
            self._shrink()
            self._patch.syspath_prepend(Path.cwd())
            for block in blocks(path):
                if block.file:
                    Path(block.file).parent.mkdir(exist_ok=True)
                    Path(block.file).write_text(block.text, "utf-8")
                elif block.language == "python":
                    exec(compile(block.text, path.name, "exec"), self.names)
                elif not any(map(_needs_more_than_this_machine, commands(block))):
                    for words in commands(block):
                        self._type(*(_STAND_INS.get(word, word) for word in words))
        return self

    def _shrink(self):
        check, write = checking.checked_settings, simulator.write_hospital

        def quick(options, config):
            settings = check(layered(_QUICK, options), config)
            if settings.network.sequence_length:
                settings = check(layered(_QUICK, options, _SHORT_NOTES), config)
            return settings

        def small(folder, *, stays, **others):
            write(folder, stays=min(stays, _MOST_STAYS), **others)

        self._patch.setattr(checking, "checked_settings", quick)
        self._patch.setattr(simulator, "write_hospital", small)
        encoder = write_tiny_encoder(".encoder").resolve()
        self._patch.setattr(checkpoint, "_hub_folder", lambda name: encoder)

    def _type(self, *words):
        match words:
            case ("vitalnotes", "serve", run):
                self._address = self._servers.enter_context(vitalnotes.serving(run, port=0))
            case ("vitalnotes", "study", *_):
                self._run(main, *words, "--dry-run", "--workers", "1")
            case ("vitalnotes", *_):
                self._run(main, *words)
            case ("python", script, *_):
                with own_registries():
                    self._run(lambda: runpy.run_path(script, run_name="__main__"), *words[1:])
            case ("curl", *arguments):
                self._request(_CURL.parse_args(arguments))
            case (variable, *command) if "=" in variable:
                self._patch.setenv(*variable.split("="))
                self._type(*command)
            case _:
                pytest.fail(f"No test knows how to run: {' '.join(words)}")

    def _run(self, program, *words):
        self._patch.setattr(sys, "argv", list(words))
        with pytest.raises(SystemExit) as stopped:
            program()
        assert stopped.value.code == 0, " ".join(words)

    def _request(self, curl):
        url = self._address + curl.url.removeprefix("localhost:8000")
        with urlopen(Request(url, curl.d, dict(line.split(": ") for line in curl.H))) as answer:
            self.answers.append(answer.read())


def _needs_more_than_this_machine(words):
    """Installs, downloads, clusters, open ports and measurements of speed are only parsed."""
    return (
        words[0] in ("pip", "dask", "accelerate")
        or bool({"download", "--host"} & set(words))
        or any(word.startswith("benchmarks/") for word in words)
    )
