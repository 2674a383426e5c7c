import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import vitalnotes
from tests.knocks.site import leftovers
from vitalnotes import InputError


def damaged_in_turn(folder):
    """Each file is deleted, cut, and has one digit or bit changed; then it is put back."""
    chance = random.Random(0)
    for path in sorted(Path(folder).iterdir()):
        whole = path.read_bytes()
        digits = [place for place, byte in enumerate(whole) if 48 <= byte <= 57]
        places = chance.sample(digits if path.suffix == ".json" else range(len(whole)), 2)
        changed = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]
        path.unlink()
        yield path
        for damaged in (whole[: len(whole) // 2], *changed):
            path.write_bytes(damaged)
            yield path
        path.write_bytes(whole)


def test_any_damage_to_a_model_is_named(site):
    shutil.copytree(site / "run", "run")
    for path in damaged_in_turn("run/model"):
        with pytest.raises(InputError, match=f"{path}: this file is missing or damaged"):
            vitalnotes.predict("run", site / "store")


def test_any_damage_to_a_store_is_named(site):
    shutil.copytree(site / "store", "store")
    for path in damaged_in_turn("store"):
        with pytest.raises(InputError, match=f"{path}: this file is missing or damaged"):
            vitalnotes.predict(site / "run", "store")


def test_a_damaged_cache_entry_is_rebuilt(site):
    whole = vitalnotes.features(site / "data", task="custom")
    for number, _ in enumerate(damaged_in_turn(next(Path(".vitalnotes/records").glob("*/")))):
        if number % 7 == 3:
            assert vitalnotes.features(site / "data", task="custom") == whole


@pytest.mark.parametrize("manifest", ["run/model/model.json", "store/store.json"])
def test_a_newer_format_is_refused_by_name(site, command, manifest):
    for name in ("run", "store"):
        shutil.copytree(site / name, name)
    Path(manifest).write_text(json.dumps({"format": 99, "unheard of": True}))
    code, said = command("predict run store --out out.csv")
    assert (code, f"{manifest}: it has format 99" in said, "Upgrade" in said) == (2, True, True)


def test_commands_at_once_on_one_cache_build_an_entry_once(site, monkeypatch):
    built, write = [], vitalnotes.sources.write_store
    monkeypatch.setattr(
        vitalnotes.sources, "write_store", lambda *a, **k: built.append(1) or write(*a, **k)
    )
    with ThreadPoolExecutor(3) as users:
        tables = list(
            users.map(lambda _: vitalnotes.cohort(site / "data", task="custom", out="c.csv"), "abc")
        )
    assert tables[0] == tables[1] == tables[2]
    assert len(Path("c.csv").read_text().splitlines()) == len(tables[0]) + 1
    assert (built, leftovers()) == ([1], [])
