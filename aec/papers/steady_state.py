"""The predicted steady-state error of one-sample MCC-Newton."""

import math

from aec.papers import checks
from aec.papers.transversal import MAX_TAPS


def steady_state_emse(
    taps: int, *, step: float, kernel_width: float, noise_variance: float
) -> float:
    """Eq. 36, corrected: the excess mean square error in Gaussian noise v, as a power.

        EMSE = L E[f^2] / (2 E[f'] - L E[f f'' + f'^2]),  f(v) = mu v exp(-v^2 / 2 beta^2)

    L = E[x' R^-1 x] is the number of taps. The paper prints f^2 for f'^2, against its own eq. 35,
    and leaves mu out of f' and f''. Infinite where the denominator says there is no steady state.
    """
    checks.count("taps", taps, most=MAX_TAPS)
    checks.positive("step", step)
    checks.positive("kernel_width", kernel_width)
    checks.non_negative("noise_variance", noise_variance)
    # The three expectations are Gaussian integrals, with closed forms in these two numbers.
    ratio = noise_variance / kernel_width**2
    spread = 1 + 2 * ratio
    power = step**2 * noise_variance / spread**1.5
    slope = step / (1 + ratio) ** 1.5
    curvature = step**2 * (1 - 5 * ratio / spread + 6 * (ratio / spread) ** 2) / spread**0.5
    denominator = 2 * slope - taps * curvature
    return taps * power / denominator if denominator > 0 else math.inf
