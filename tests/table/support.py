import numpy as np
import pandas as pd

from banksom.settings.source import FileFormat
from banksom.table.clustering import cluster_rows
from banksom.table.columns import read_columns
from banksom.table.options import Options
from banksom.table.space import Space
from banksom.table.summary import Result, labels_table, summarise


def blobs(n=150, seed=0):
    """Three groups of unequal size, in columns of very different units."""
    truth = np.array([0, 0, 0, 1, 1, 2])[np.arange(n) % 6]
    X = np.random.default_rng(seed).normal(size=(n, 3)) + 12 * np.eye(3)[truth]
    return pd.DataFrame(X * [1, 1000, 0.01], columns=["age", "income", "rate"]), truth


def cluster(frame, folder, *arguments, **options):
    frame.to_csv(folder / "table.csv", index=False)
    return cluster_file(folder / "table.csv", *arguments, **options)


def cluster_file(path, method="kmeans", k=3, **options):
    """The labels and the summary, without the time that the report's pictures take."""
    asked = Options(method, k, **options)
    columns = read_columns(path, FileFormat(), asked)
    space = Space(columns, asked)
    result = Result(path.name, asked, columns, space, cluster_rows(space, asked))
    return labels_table(result), summarise(result, result.separation())
