"""The map of a published month, for places other than the report."""

import json
from pathlib import Path

from banksom.cluster.grid import Grid
from banksom.modelling.storage import load_model
from banksom.report.hexmap import HexMap
from banksom.report.palette import colours_for


def map_png(results: Path) -> bytes:
    """The U-matrix with segment borders, of the month whose results are in `results`."""
    model = load_model(results / "model.json")
    som, segments = model.map, model.segments_at(model.map.codebook)
    noted = json.loads((results / "manifest.json").read_bytes()).get("colours", {})
    colours = colours_for(map(int, segments)) | {int(n): colour for n, colour in noted.items()}
    return HexMap(Grid(som.rows, som.cols, som.topology), segments, colours).u_matrix(som.codebook)
