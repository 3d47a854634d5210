"""Feature files give back what was written, however their columns are stored."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.features.store import CHUNK_CLIENTS, FeatureTables
from banksom.io.parquet import parquet_writer

COUNT, MONEY = "Num_Dt_Tran", "Val_Dt_Tran"


def write_features(path, parts):
    with parquet_writer(path) as write:
        for counts, money in parts:
            write(pa.table({f"{COUNT}_L3M": counts, f"{MONEY}_L3M": money}))
    return FeatureTables({3: path})


def test_a_column_that_starts_with_few_values_may_go_on_with_many(tmp_path):
    few, many = np.arange(1000.0) % 3, np.arange(300_000) / 7
    write_features(tmp_path / "a.parquet", [(few, many[:1000]), (many, many)])
    first = pq.read_metadata(tmp_path / "a.parquet").row_group(0)
    assert [first.column(number).has_dictionary_page for number in (0, 1)] == [True, False]
    counts = pq.read_table(tmp_path / "a.parquet")[f"{COUNT}_L3M"]
    np.testing.assert_array_equal(counts, np.concatenate([few, many]))


def test_rows_are_taken_across_the_ends_of_chunks_and_row_groups(tmp_path):
    numbers = np.arange(2 * CHUNK_CLIENTS + 10.0)
    parts = [(part % 5, part) for part in np.split(numbers, [100, CHUNK_CLIENTS + 7])]
    features = write_features(tmp_path / "a.parquet", parts)
    rows = np.array([0, 99, 100, CHUNK_CLIENTS - 1, CHUNK_CLIENTS, len(numbers) - 1])
    for threads in (1, 2, 3):
        assert features.take(3, [MONEY, COUNT], rows, threads).tolist() == [[*rows], [*rows % 5]]
