import subprocess
import sys

import numpy as np

from vitalnotes.text.shelf import Shelf

WRITER = """
import sys, pathlib, numpy
from vitalnotes.text.shelf import Shelf
shelf = Shelf(pathlib.Path("shelf"), 3)
for number in range(int(sys.argv[1]), 600, 2):
    shelf.add([number.to_bytes(16, "little")], numpy.full((1, 3), number, "float32"))
"""


def test_two_processes_write_at_once_and_lose_nothing(tmp_path):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, first]) for first in "01"]
    assert [writer.wait() for writer in writers] == [0, 0]
    keys = [number.to_bytes(16, "little") for number in range(601)]
    vectors, missing = Shelf(tmp_path / "shelf", 3).read(keys)
    assert missing == [600]
    np.testing.assert_array_equal(vectors[:600, 2], np.arange(600))
