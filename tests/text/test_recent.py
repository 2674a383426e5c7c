import numpy as np

from vitalnotes.text.recent import Recent


def test_the_vector_that_was_used_longest_ago_makes_room():
    recent = Recent(width=2**17, megabytes=1.1)  # room for two
    vectors = np.repeat(np.float32([[1], [2], [3]]), 2**17, axis=1)
    recent.add([b"a", b"b"], vectors[:2])
    recent.read([b"a"])
    recent.add([b"c"], vectors[2:])
    found, missing = recent.read([b"a", b"b", b"c"])
    assert (found[:, 0].tolist(), missing) == ([1, 0, 3], [1])
