"""The sample formats that callers use, to and from the float32 that the engine uses."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from aec.compiled import Floats
from aec.errors import AecError

INT16 = np.dtype(np.int16)
# Arrays, as numpy converts a scalar anew in every call, which takes longer than a block's sums.
INT16_SCALE, INT16_LEAST, INT16_MOST = (np.array(x, np.float32) for x in (32768, -32768, 32767))


def to_float32(samples: ArrayLike) -> Floats:
    """`samples` with full scale at 1. Float32 input is returned as it is."""
    array = np.asarray(samples)
    if array.dtype == INT16:
        return array.astype(np.float32) / INT16_SCALE
    if array.dtype.kind != "f":
        raise AecError(f"samples are {array.dtype}. Pass float32, float64 or int16.")
    return array.astype(np.float32, copy=False)


def from_float32(samples: Floats, dtype: DTypeLike) -> np.ndarray:
    """The reverse of `to_float32`; int16 saturates."""
    if dtype == INT16:
        scaled = np.rint(samples * INT16_SCALE)
        return np.maximum(np.minimum(scaled, INT16_MOST), INT16_LEAST).astype(INT16)
    return samples.astype(dtype, copy=False)
