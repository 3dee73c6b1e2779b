"""NumPy's half of a test: checks the archive that Go saved in a folder, and saves two for Go to load."""

import sys
from pathlib import Path

import numpy as np


def main(folder: Path) -> None:
    want = {
        "Layers.0.W": np.array([[1, 2], [3, np.nan]], "f4"),
        "Layers.0.bias": np.array([0.5, -1]),
        "Rate": np.array(0.1),
        "Steps": np.array(7),
        "Extra.größe": np.array([True]),
    }
    with np.load(folder / "go.npz") as saved:
        assert sorted(saved.files) == sorted(want), saved.files
        for name, array in want.items():
            np.testing.assert_array_equal(saved[name], array, name, strict=True)
    w = np.asfortranarray(np.arange(6.0).reshape(2, 3))
    np.savez(folder / "plain.npz", w=w, steps=7, note="not a number")
    np.savez_compressed(folder / "packed.npz", w=w, steps=7.0, note="not a number")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
