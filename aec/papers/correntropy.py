"""The weight that the maximum correntropy criterion (MCC) gives an error."""

import math

from aec.compiled import kernel


@kernel
def correntropy(error: float, kernel_width: float) -> float:
    """G(e) = exp(-e^2 / 2 beta^2): eq. 4 without the constant, which the analysis also drops.

    An infinite width gives 1, which turns each MCC filter into its least-squares twin.
    """
    return math.exp(-0.5 * (error / kernel_width) ** 2)
