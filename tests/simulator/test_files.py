from contextlib import closing

import numpy as np
import pytest

from vitalnotes.simulator.files import CsvFile, Layout


@pytest.mark.parametrize(
    ("quote_all_text", "written"),
    [
        (False, 'ID,TEXT,VALUE,EMPTY\n1,0389,1.5,\n2,"a,\n""b""",,\n3,x,2,\n'),
        (True, '"ID","TEXT","VALUE","EMPTY"\n1,"0389",1.5,\n2,"a,\n""b""",,\n3,"x",2,\n'),
    ],
)
def test_rows_are_numbered_across_batches_and_text_is_quoted(tmp_path, quote_all_text, written):
    layout = Layout({"t": "#ID TEXT VALUE EMPTY"}, ".csv", quote_all_text)
    with closing(CsvFile(tmp_path, layout, "t")) as file:
        file.add({"text": ["0389", 'a,\n"b"'], "value": np.array([1.5, np.nan])})
        file.add({"text": []})
        file.add({"text": "x", "value": [2.0]})
    assert (tmp_path / "t.csv").read_text() == written
