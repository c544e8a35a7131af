"""Checks of the arguments that the published filters and formulas take."""

import math
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aec.errors import AecError

Floats = NDArray[np.float64]


def count(name: str, value: int, *, least: int = 1, most: int) -> int:
    if not isinstance(value, Integral) or not least <= value <= most:
        raise AecError(f"{name} is {value!r}; use a whole number from {least} to {most}")
    return int(value)


def positive(name: str, value: float, *, most: float = math.inf) -> float:
    if not 0 < value <= most:
        limit = "" if math.isinf(most) else f" and at most {most:g}"
        raise AecError(f"{name} is {value!r}; use a number above 0{limit}")
    return float(value)


def non_negative(name: str, value: float) -> float:
    if not 0 <= value < math.inf:
        raise AecError(f"{name} is {value!r}; use a finite number, 0 or more")
    return float(value)


def signal(name: str, samples: ArrayLike) -> Floats:
    """A float64 copy of a real, finite, one-dimensional signal."""
    array = np.asarray(samples)
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise AecError(f"{name} is {array.dtype} of shape {array.shape}; pass a real 1-D array")
    if not np.isfinite(array).all():
        raise AecError(f"{name} holds NaN or infinity; replace those samples")
    return array.astype(np.float64)
