"""One simulated hospital, written four ways: the readers check each other."""

import pytest

import vitalnotes

OTHERS = ("mimic4", "eicu", "tables")
NOT_IN_EICU = {"gcs_eye", "gcs_motor", "gcs_verbal", "capillary_refill"}


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    root = tmp_path_factory.mktemp("formats")
    for format in ("mimic3", *OTHERS):
        vitalnotes.simulate(root / "raw" / format, stays=150, format=format, seed=3)
        vitalnotes.ingest(root / "raw" / format, out=root / format)
    return root


@pytest.mark.parametrize("task", ["sepsis", "mortality", "decompensation", "phenotyping"])
def test_the_labels_are_the_same(stores, task):
    expected = vitalnotes.cohort(stores / "mimic3", task=task).to_pylist()
    assert {row["label"] for row in expected} == {0, 1}
    for format in OTHERS:
        assert vitalnotes.cohort(stores / format, task=task).to_pylist() == expected


@pytest.mark.parametrize("task", ["sepsis", "decompensation"])
@pytest.mark.parametrize("format", OTHERS)
def test_the_features_are_the_same(stores, task, format):
    def cells(store):
        rows = vitalnotes.features(stores / store, task=task).to_pylist()
        held = (r for r in rows if format != "eicu" or r["variable"] not in NOT_IN_EICU)
        return {(row["stay_id"], row["hour"], row["variable"]): row["value"] for row in held}

    ours, theirs = cells("mimic3"), cells(format)
    assert len({variable for _, _, variable in ours}) >= 40
    assert ours.keys() == theirs.keys()
    assert [key for key, value in ours.items() if abs(value - theirs[key]) > 0.011] == []
