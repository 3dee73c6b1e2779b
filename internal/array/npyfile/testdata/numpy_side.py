"""NumPy's half of the test: `save DIR` writes arrays, and `compare DIR` checks Go's copies of them."""

import itertools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]

KEPT = ["f8", "f4", "c16", "c8", "i8", "i4", "u4", "b1"]
WIDENED = {"f2": "f4", "i2": "i4", "i1": "i4", "u8": "i8", "u2": "i4", "u1": "i4"}
SHAPES: list[tuple[int, ...]] = [(), (5,), (2, 3), (2, 3, 4), (0,), (3, 0, 2)]


def arrays() -> Iterator[tuple[str, Array]]:
    random = np.random.default_rng(1)
    cases = itertools.product([*KEPT, *WIDENED], "<>", SHAPES, "CF")
    for number, (kind, endian, shape, order) in enumerate(cases):
        dtype = np.dtype(endian + kind)
        values: Any
        if dtype.kind in "iu":
            limits = np.iinfo(dtype)
            values = random.integers(limits.min, min(limits.max, 2**63 - 1), shape)
        elif dtype.kind == "b":
            values = random.integers(0, 2, shape)
        elif dtype.kind == "c":
            values = random.normal(size=shape) + 1j * random.normal(size=shape)
        else:
            values = random.normal(size=shape)
        array = np.array(values, dtype)
        yield f"{number}-{kind}-{order}", array.T.copy().T if order == "F" else array
    yield "every-half", np.arange(2**16, dtype="u2").view("f2")
    yield "long", np.asfortranarray(random.normal(size=(300, 701)))
    yield "counting-c", np.arange(6.0).reshape(2, 3)
    yield "counting-f", np.asfortranarray(np.arange(6).reshape(2, 3))


def main(step: str, folder: Path) -> None:
    for number, (name, array) in enumerate(arrays()):
        if step == "save":
            with (folder / f"{name}.npy").open("wb") as file:
                np.lib.format.write_array(file, array, version=(1 + number % 3, 0))
        else:
            kind = array.dtype.str[1:]
            copy = np.load(folder / f"{name}.npy.again")
            want = array.astype(WIDENED.get(kind, kind))
            np.testing.assert_array_equal(copy, want, name, strict=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
