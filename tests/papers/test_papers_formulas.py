"""The density transform and the steady-state formula."""

import numpy as np
import pytest
from scipy import integrate, stats

from aec import AecError, papers


@pytest.mark.parametrize("law", [stats.norm, stats.laplace, stats.uniform(-1, 2), stats.expon])
def test_the_transform_gives_any_law_and_keeps_order_and_norm(law):
    x = np.random.default_rng(0).standard_cauchy(500)
    y = papers.density_transform(x, law.ppf, moment_order=0.7)
    quantiles = law.ppf((np.arange(500) + 0.5) / 500)
    np.testing.assert_allclose(y[np.argsort(x)], quantiles * y.max() / quantiles.max())
    assert np.sum(np.abs(y) ** 0.7) == pytest.approx(np.sum(np.abs(x) ** 0.7))


def test_the_default_law_is_normal():
    y = papers.density_transform(np.random.default_rng(1).standard_cauchy(2000))
    assert stats.kurtosis(y) == pytest.approx(0, abs=0.05)


def test_equal_samples_stay_equal():
    y = papers.density_transform([-3, 0, 0, 0, 9])
    np.testing.assert_allclose(y / y[-1], [-1, 0, 0, 0, 1])
    assert not papers.density_transform(np.zeros(5)).any()
    assert papers.density_transform([]).shape == (0,)


def test_a_quantile_function_that_fails_is_named():
    with pytest.raises(AecError, match="quantile"):
        papers.density_transform([1, 2], lambda u: np.full(len(u), np.nan))


@pytest.mark.parametrize(("beta", "variance"), [(5, 0.09), (1, 0.25), (0.5, 0.3)])
def test_emse_is_equation_36_integrated_numerically(beta, variance):
    taps, step = 20, 0.03
    v = np.linspace(-8, 8, 100_001)
    f = step * v * np.exp(-(v**2) / (2 * beta**2))
    slope = np.gradient(f, v)

    def mean(values):
        return integrate.trapezoid(values * stats.norm.pdf(v, scale=variance**0.5), v)

    expected = (
        taps * mean(f**2) / (2 * mean(slope) - taps * mean(f * np.gradient(slope, v) + slope**2))
    )
    emse = papers.steady_state_emse(taps, step=step, kernel_width=beta, noise_variance=variance)
    assert emse == pytest.approx(expected, rel=1e-5)


def test_emse_is_infinite_past_the_stable_step():
    assert papers.steady_state_emse(20, step=0.15, kernel_width=5, noise_variance=0.09) == np.inf
