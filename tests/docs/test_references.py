"""What the manual names exists, also in the examples that no test can run."""

import re
import tomllib
from itertools import takewhile
from pathlib import Path

import pytest
from typer.main import get_command

import vitalnotes
from tests.docs.pages import PAGES, ROOT, anchors, blocks, commands, inline_code, links, page
from vitalnotes.api.checking import checked_settings
from vitalnotes.cli import app
from vitalnotes.models import MODELS, find_model
from vitalnotes.settings import Settings
from vitalnotes.settings.layers import layered
from vitalnotes.studies import STUDIES, find_study
from vitalnotes.studies.grid import nested
from vitalnotes.tasks import TASKS

APP = get_command(app)
STAND_INS = {"N": "1", "T": "sepsis", "TASK": "mortality"}

each_page = pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)


def options_of(command):
    return {"--help", *(name for parameter in command.params for name in parameter.opts)}


def check_command(name, *words):
    if name.startswith("-"):
        assert name in options_of(APP)
        return
    # The command line refuses a folder that does not exist, so each argument becomes one that does.
    arguments = list(takewhile(lambda word: not word.startswith("-"), words))
    options = [STAND_INS.get(word, word) for word in words[len(arguments) :]]
    given = APP.commands[name].make_context(name, ["."] * len(arguments) + options).params
    if name == "study":
        assert arguments[0] in ("NAME", *STUDIES) or arguments[0].endswith(".toml")
        given.pop("hours")
    settings = {key: value for key, value in given.items() if key in Settings.model_fields}
    if name == "study":  # Its variants bring their own models.
        settings = layered({"model": "ptsm"}, settings)
    checked_settings(layered({"task": "sepsis"}, settings), None)


def after_vitalnotes(words):
    """What follows the program's name, also behind a variable or a launcher."""
    names = [Path(word).name for word in words]
    starts = [i for i, name in enumerate(names) if name == "vitalnotes"]
    is_program = starts and words[0] not in ("cd", "git", "pip")
    return words[starts[0] + 1 :] if is_program else []


@each_page
def test_commands_are_accepted_by_the_command_line(path):
    for block in blocks(path):
        assert block.language or "vitalnotes " not in block.text, "Mark this block as sh"
        for words in commands(block):
            if arguments := after_vitalnotes(words):
                check_command(*arguments)


@each_page
def test_commands_in_the_text_have_the_options_that_they_are_given(path):
    for code in inline_code(path):
        name, *words = code.removeprefix("vitalnotes ").split()
        if name in APP.commands:
            assert set(re.findall(r"--[\w-]+", code)) <= options_of(APP.commands[name]), code
            if "DATA" in words and "--out" in words and "[" not in code:
                check_command(name, *words)


@each_page
def test_toml_is_accepted_as_settings_or_as_a_study(path):
    for text in (block.text for block in blocks(path) if block.language == "toml"):
        Path("block.toml").write_text(text, "utf-8")
        content = tomllib.loads(text)
        if not {"grid", "variants"} & content.keys():
            checked_settings({"task": content.get("task", "sepsis")}, "block.toml")
            continue
        find_study("block.toml")
        shared = {key: content[key] for key in content.keys() - {"grid", "variants", "seeds"}}
        points = [
            nested({key: v}) for key, values in content.get("grid", {}).items() for v in values
        ]
        for own in [*content.get("variants", {}).values(), *points]:
            checked_settings(layered({"task": "sepsis"}, shared, own), None)


@each_page
def test_links_and_anchors_resolve(path):
    broken = []
    for link in links(path):
        name, _, anchor = link.partition("#")
        target = path.parent / name if name else path
        if "://" not in link and (
            not target.exists() or (anchor and anchor not in anchors(target))
        ):
            broken.append(link)
    assert not broken


@each_page
def test_files_of_the_project_that_are_named_exist(path):
    folders = "benchmarks|docs|src|tests"
    named = re.findall(rf"[`\s]((?:{folders})/[\w/.-]*[\w/])", path.read_text("utf-8"))
    if path.name == "pitfalls.md":
        named += [f"tests/{code}" for code in inline_code(path) if code.endswith(".py")]
    assert not [name for name in named if not (ROOT / name).exists()]


def test_the_readme_leads_to_every_page():
    linked = {link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert {f"docs/{path.name}" for path in ROOT.glob("docs/*.md")} <= linked


def test_every_command_setting_function_and_task_is_listed():
    listed = {
        code.split()[0].strip("-[]").replace("-", "_") for code in inline_code(page("commands.md"))
    }
    assert {*APP.commands, *Settings.model_fields} <= listed
    functions = {name for name in vitalnotes.__all__ if name.islower() and name.isalpha()}
    assert functions <= set(inline_code(page("python.md")))
    assert set(TASKS) <= set(inline_code(page("tasks.md")))


def first_cells_and_rows(name, start):
    table = page(name).read_text("utf-8").partition(start)[2].partition("\n\n")[0]
    rows = [line.strip("| ").split("|") for line in table.splitlines()[2:]]
    return [(re.findall(r"`(.+?)`", row[0]), row) for row in rows]


def test_the_index_of_models_says_which_need_an_encoder_and_which_are_hourly():
    rows = first_cells_and_rows("models.md", "| `--model`")
    listed = {name: ["yes" in cell for cell in row[-2:]] for names, row in rows for name in names}
    assert listed == {name: [find_model(name).encodes, find_model(name).hourly] for name in MODELS}


def test_the_architecture_lists_the_layers_that_are_enforced():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    layers = project["tool"]["importlinter"]["contracts"][0]["layers"]
    rows = first_cells_and_rows("architecture.md", "| Under `src")
    listed = [{name.rstrip("/") for name in names} for names, _ in rows]
    assert listed == [set(layer.split(" | ")) for layer in reversed(layers)]
