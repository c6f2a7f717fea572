"""The records of a Parquet file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from forestep.core.errors import UsageError, explain, require
from forestep.tables.rows import MAX_CELLS
from forestep.tasks.layouts import attachments
from forestep.tasks.records import Record, located

_BATCH_ROWS = 16
"""Batches are small, since they are measured only once unpacked, and one stored value may then fill every row."""


def read_parquet(data: bytes, path: Path, max_megabytes: int) -> Iterator[Record]:
    require("parquet", f"Reading {path}", "pyarrow")
    import pyarrow

    number = 0
    try:
        for batch in _batches(data, path, max_megabytes):
            for values in zip(*map(_values, batch.columns), strict=True):
                number += 1
                record = Record(f"row {number}", list(zip(batch.schema.names, values, strict=True)))
                with located(f"{path}, {record.place}"):
                    attachments.refuse_embedded(record.fields)
                yield record
    except UsageError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise UsageError(f"{path} cannot be read as Parquet ({explain(error)}). Save it as JSON Lines.") from None


def _batches(data: bytes, path: Path, max_megabytes: int) -> Iterator[Any]:
    import pyarrow.parquet

    limit = max_megabytes * 1_000_000
    too_large = UsageError(
        f"{path} unpacks to more than the limit of {max_megabytes} MB or {MAX_CELLS:,} values. "
        "Split it into smaller files."
    )
    file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
    chunks = list(_column_chunks(file.metadata))
    stated_size = sum(chunk.total_uncompressed_size for chunk in chunks)
    value_count = sum(chunk.num_values for chunk in chunks)
    if stated_size > limit or value_count > MAX_CELLS:
        raise too_large
    size = 0
    for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
        batch = pyarrow.record_batch(list(map(_unpacked, batch.columns)), names=batch.schema.names)
        size += batch.nbytes
        if size > limit:
            raise too_large
        yield batch


def _column_chunks(metadata: Any) -> Iterator[Any]:
    for group in range(metadata.num_row_groups):
        for column in range(metadata.num_columns):
            yield metadata.row_group(group).column(column)


def _unpacked(column: Any) -> Any:
    """Write out a categorical column's values, so that its size is what they will take."""
    import pyarrow

    return column.dictionary_decode() if pyarrow.types.is_dictionary(column.type) else column


def _values(column: Any) -> list[Any]:
    import pyarrow

    if pyarrow.types.is_float32(column.type):  # By way of text, or 0.1 would become 0.10000000149.
        column = column.cast(pyarrow.string()).cast(pyarrow.float64())
    return list(column.to_pylist(maps_as_pydicts="lossy"))
