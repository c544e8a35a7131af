"""Real FFTs for kernels. A spectrum is (2, bins): real parts, then imaginary parts.

Rocket-fft vectorises complex transforms only, so a real signal goes through a complex one of
half its length, which takes half the time.
"""

from dataclasses import dataclass

import numpy as np
import rocket_fft
from numpy.typing import NDArray

from aec.compiled import Floats, f32, pack, step, zeros


@dataclass
class Plan:
    half: int
    twiddle: Floats  # cosines and sines
    interleaved: Floats  # the half-length complex spectrum, with its first bin repeated last
    axes: NDArray[np.int64]


def plan(size: int) -> Plan:
    """Workspace for transforms of an even `size`, for one thread at a time."""
    half = size // 2
    angle = np.pi * np.arange(half + 1) / half
    twiddle = np.array([np.cos(angle), np.sin(angle)], np.float32)
    return pack(Plan(half, twiddle, zeros(size + 2), np.zeros(1, np.int64)))


@step
def forward(plan: Plan, samples: Floats, spectrum: Floats) -> None:
    half, z, twiddle = plan.half, plan.interleaved, plan.twiddle
    source, target = samples.view(np.complex64), z[: 2 * half].view(np.complex64)
    rocket_fft.c2c(source, target, plan.axes, True, f32(1), 1)
    z[2 * half], z[2 * half + 1] = z[0], z[1]
    for k in range(half + 1):
        here, mirror = np.uint64(k), np.uint64(half - k)
        a, b = z[here + here], z[here + here + np.uint64(1)]
        c, d = z[mirror + mirror], z[mirror + mirror + np.uint64(1)]
        cos, sin = twiddle[0, k], twiddle[1, k]
        spectrum[0, k] = f32(0.5) * (a + c + cos * (b + d) - sin * (a - c))
        spectrum[1, k] = f32(0.5) * (b - d - cos * (a - c) - sin * (b + d))


@step
def inverse(plan: Plan, spectrum: Floats, samples: Floats) -> None:
    half, z, twiddle = plan.half, plan.interleaved, plan.twiddle
    scale = f32(0.5 / half)
    for k in range(half):
        here, mirror = np.uint64(k), np.uint64(half - k)
        a, b, c, d = spectrum[0, k], spectrum[1, k], spectrum[0, mirror], spectrum[1, mirror]
        cos, sin = twiddle[0, k], twiddle[1, k]
        z[here + here] = scale * (a + c - cos * (b + d) - sin * (a - c))
        z[here + here + np.uint64(1)] = scale * (b - d + cos * (a - c) - sin * (b + d))
    source, target = z[: 2 * half].view(np.complex64), samples.view(np.complex64)
    rocket_fft.c2c(source, target, plan.axes, False, f32(1), 1)
