import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.explaining.by_hand import chart
from vitalnotes.charts import Rows, concatenate
from vitalnotes.models.model import Examples
from vitalnotes.scoring.densities import fit_densities


def densities(values, labels, patients=None, name="lactate"):
    charts = concatenate([chart(values=[(1, name, value), (9, name, 1e6)]) for value in values])
    stays = np.arange(len(values), dtype=np.int32)
    patients = stays if patients is None else np.array(patients)
    train = Examples(Rows(stays, 0 * stays + 2), patients, np.array(labels)[:, None], None)
    variable = name.partition("=")[0]
    return fit_densities(charts, train, frozenset([variable]))[0][variable]


def test_each_class_has_its_own_bins_of_values_up_to_the_scored_hour():
    negative, positive = densities([1] * 5 + [2] * 6 + [4] * 5, [0] * 11 + [1] * 5)
    assert (negative.edges, negative.counts, negative.typical) == ([1, 1.5, 2.5], [5, 6], 2)
    assert (positive.edges, positive.counts, positive.charted) == ([4, 4.5], [5], 1)


def test_under_five_patients_leave_no_trace_however_many_stays_they_have():
    found = densities([3.7] * 8, [1] * 8, patients=[0, 0, 1, 1, 2, 2, 3, 3]).positive
    assert (found.edges, found.typical, found.charted) == ([], None, 0)
    assert densities([1] * 9, [0] * 5 + [1] * 4, name="rhythm=af").positive.levels == {}
    assert densities([1] * 9, [0] * 5 + [1] * 4, name="rhythm=af").negative.levels == {"af": 1}


@given(st.lists(st.floats(-1024, 1024, width=16), min_size=5, max_size=60))
def test_every_bin_holds_five_patients_and_all_are_counted(values):
    found = densities(values, [0] * len(values)).negative
    assert min(found.counts) >= 5
    assert sum(found.counts) == len(values)
    assert (np.diff(found.edges) > 0).all()
