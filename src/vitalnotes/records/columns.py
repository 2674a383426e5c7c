"""A source's columns as arrays. One that the source left out is all null.

Numbers and times are floats, which hold whole seconds exactly. Null is NaN, so that it fails every
comparison.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def column(rows: pa.Table, name: str, kind: pa.DataType) -> pa.ChunkedArray:
    if name not in rows.schema.names:
        return pa.chunked_array([pa.nulls(len(rows), kind)])
    return rows[name] if rows[name].type == kind else rows[name].cast(kind, safe=False)


def texts(rows: pa.Table, name: str) -> pa.ChunkedArray:
    return column(rows, name, pa.string())


def numbers(rows: pa.Table, name: str) -> np.ndarray:
    return column(rows, name, pa.float64()).to_numpy()


def flags(values: pa.ChunkedArray) -> np.ndarray:
    """Null is false."""
    return values.fill_null(False).to_numpy()


def is_blank(values: pa.ChunkedArray) -> np.ndarray:
    """Null, or the empty text."""
    return ~flags(pc.not_equal(values, ""))


def coded(values: pa.ChunkedArray) -> tuple[np.ndarray, list[str]]:
    """Each row's place in a list of the column's distinct texts, whose last, "", is for null."""
    encoded = pc.dictionary_encode(values).unify_dictionaries().combine_chunks()
    distinct = encoded.dictionary.to_pylist()
    return encoded.indices.fill_null(len(distinct)).to_numpy(), [*distinct, ""]


def in_schema(schema: pa.Schema, rows: pa.Table, **own: pa.ChunkedArray | np.ndarray) -> pa.Table:
    """The schema's columns: these, and otherwise those of `rows`."""

    def of(field: pa.Field) -> pa.Array | pa.ChunkedArray:
        if field.name not in own:
            return column(rows, field.name, field.type)
        values = own[field.name]
        if isinstance(values, np.ndarray):
            values = pa.array(values, from_pandas=True)
        return values.cast(field.type, safe=False)

    return pa.Table.from_arrays([of(field) for field in schema], schema=schema)
