"""The filters of two papers, sample by sample as published. See docs/papers.md.

- Yue, Qu, Zhao and Wang, "Newtonian-Type Adaptive Filtering Based on the Maximum Correntropy
  Criterion", 2020.
- A paper on robust adaptive filtering through a non-linear amplitude (density) transformation.

Equation numbers are those of the paper that a module implements.
"""

from aec.papers.ar_newton import ArMccNewton
from aec.papers.density import DensityFilter, density_transform
from aec.papers.gradient import Lms, MccGradient, Nlms
from aec.papers.lower_order import Aydin, Nlmp, Nslmp
from aec.papers.newton import LmsNewton, MccNewton
from aec.papers.rls import MccRls, Rls
from aec.papers.steady_state import steady_state_emse
from aec.papers.transversal import AdaptiveFilter
from aec.papers.windowed_newton import WindowedMccNewton

__all__ = [
    "AdaptiveFilter",
    "ArMccNewton",
    "Aydin",
    "DensityFilter",
    "Lms",
    "LmsNewton",
    "MccGradient",
    "MccNewton",
    "MccRls",
    "Nlmp",
    "Nlms",
    "Nslmp",
    "Rls",
    "WindowedMccNewton",
    "density_transform",
    "steady_state_emse",
]
