"""The file names and labels in a MATLAB `.mat` list, as Stanford Dogs has."""

import zlib
from pathlib import Path

import numpy as np
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError

from scenecli.sources.cells import cell_text
from scenecli.sources.entries import check_list_size

_NAME_ARRAYS = ("file_list", "files", "image_names", "filenames")


def read_mat(path: Path) -> list[list[str]]:
    """A header, and a row for each file name. Nothing at all if the file holds other things, as most do."""
    try:
        shapes = {name: shape for name, shape, _ in whosmat(path)}
        if (names := next((name for name in _NAME_ARRAYS if name in shapes), None)) is None:
            return []
        titles = {names: "path"} | ({"labels": "label"} if "labels" in shapes else {})
        for name in titles:
            check_list_size(path, rows=int(np.prod(shapes[name])))
        held = loadmat(path, variable_names=list(titles), squeeze_me=True)
        columns = [[cell_text(value) for value in np.ravel(held[name]).tolist()] for name in titles]
        return [list(titles.values()), *map(list, zip(*columns, strict=True))]
    except (MatReadError, NotImplementedError, ValueError, TypeError, IndexError, zlib.error):
        return []
