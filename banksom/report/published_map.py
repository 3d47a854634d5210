"""The map of a published month, for places other than the report."""

from pathlib import Path

from banksom.cluster.grid import Grid
from banksom.modelling.storage import load_model
from banksom.report.hexmap import HexMap
from banksom.report.palette import Colours


def map_png(model_file: Path, colours: Colours) -> bytes:
    """The U-matrix with segment borders."""
    model = load_model(model_file)
    som, segments = model.map, model.merged(model.segments_at(model.map.codebook))
    return HexMap(Grid(som.rows, som.cols, som.topology), segments, colours).u_matrix(som.codebook)
