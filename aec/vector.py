"""Small float32 loops and functions, written so that LLVM vectorises them."""

import numpy as np

from aec.compiled import Floats, f32, step

SILENT_POWER = 1e-9  # -90 dBFS: a 16-bit file's last bit


@step
def copy(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@step
def clear(target: Floats) -> None:
    for i in range(len(target)):
        target[i] = 0


@step
def slide(window: Floats, newest: Floats) -> None:
    """Drop the oldest samples of `window` and append `newest`."""
    copy(window[len(newest) :], window)
    copy(newest, window[len(window) - len(newest) :])


@step
def dot(a: Floats, b: Floats) -> float:
    total = f32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@step
def faded(old: float, new: float, i: int, length: int) -> float:
    """At sample `i`, a gain that moves from `old` to `new` over the first eighth of a block."""
    return f32(new) + max(f32(1) - f32(np.int32(i)) / f32(length // 8), f32(0)) * f32(old - new)


@step
def is_silent(block: Floats) -> bool:
    """Whether a block of (frames, channels) holds nothing that could echo."""
    samples = block.reshape(-1)
    return dot(samples, samples) < SILENT_POWER * len(block)


@step
def exp(x: float) -> float:
    """e^x within 1e-4 of itself for |x| < 80; libm's would keep a loop scalar."""
    octaves = min(max(x, f32(-80)), f32(80)) * f32(1.442695) + f32(127)
    whole = np.int32(octaves)
    part = octaves - f32(whole)
    mantissa = f32(1) + part * (f32(0.695117) + part * (f32(0.227645) + part * f32(0.077067)))
    return mantissa * f32(np.int32(whole << np.int32(23)).view(np.float32))


@step
def log(x: float) -> float:
    """The natural logarithm of a positive number, within 1e-3."""
    bits = np.float32(x).view(np.int32)
    octaves = f32(np.int32(bits >> np.int32(23))) - f32(127)
    part = f32(np.int32(bits & np.int32(0x7FFFFF))) * f32(2.0**-23)
    return octaves * f32(0.693147) + part * (
        f32(0.987453) + part * (f32(-0.408407) + part * f32(0.114635))
    )
