import resource
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from tests.knocks.site import WRITERS, content, leftovers
from vitalnotes import InputError
from vitalnotes.storage.atomic import atomic_folder


@contextmanager
def room_for(size):
    """No file may grow past this many bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_gives_one_message_and_leaves_nothing(command, name):
    out, line = WRITERS[name]
    with room_for(300):
        code, said = command(line)
    assert (code, said.count("Error: ")) == (2, 1)
    assert "could not be written (File too large). Free some space" in said
    assert ".partial" not in said
    assert not Path(out).exists()
    assert not leftovers()


def test_an_overwrite_without_room_keeps_the_old_run(site, command):
    shutil.copytree(site / "run", "out")
    with room_for(10_000):
        assert "Error: out: it could not be written" in command(WRITERS["train"][1])[1]
    assert content("out") == content(site / "run")


def test_vectors_that_do_not_fit_are_refused_and_the_cache_goes_on(command):
    line = WRITERS["embed"][1]
    assert command(f"{line} --cache other")[0] == 0
    whole = content("out.npy")
    for cache in ("new", "other"):
        with room_for(1000):
            assert "it could not be written" in command(f"{line} --cache {cache}")[1]
    assert command(f"{line} --cache new")[0] == 0
    assert content("out.npy") == whole


def test_weights_that_do_not_fit_name_the_run():
    refused = pytest.raises(InputError, match=r"^run: it could not be written")
    with room_for(300), refused, atomic_folder(Path("run")) as folder:
        save_file({"weights": np.zeros(1000)}, folder / "weights.safetensors")
