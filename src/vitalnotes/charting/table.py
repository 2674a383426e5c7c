"""Charts as the table that users get."""

import numpy as np
import pyarrow as pa

from vitalnotes.charts import Charts


def features_table(charts: Charts) -> pa.Table:
    """`stay_id, hour, variable, value`, in that order. A category is `variable=level` with 1."""
    names = np.array([str(series) for series in charts.series])
    rank = np.argsort(np.argsort(names))
    cells = charts.cells
    place = cells.stay.astype(np.int64) * (cells.hour.max(initial=0) + 1) + cells.hour
    cells = cells.take(np.argsort(place * len(names) + rank[cells.series], kind="stable"))
    values = pa.array(cells.value).dictionary_encode()
    return pa.table(
        {
            "stay_id": pa.array(charts.stay_ids, pa.large_string()).take(cells.stay),
            "hour": cells.hour,
            "variable": pa.array(names, pa.large_string()).take(cells.series),
            # By way of its shortest spelling, a stored 36.6 stays 36.6 and not 36.599998.
            "value": values.dictionary.cast(pa.string()).cast(pa.float64()).take(values.indices),
        }
    )
