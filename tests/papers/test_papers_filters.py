"""Each compiled filter against a plain numpy statement of its equation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, signal, stats

from aec import AecError, papers

TAPS, SAMPLES, BETA = 8, 300, 1.5
CORRELATION = linalg.toeplitz(0.8 ** np.arange(TAPS))


def signals(taps=TAPS):
    """Coloured input, and a desired signal with outliers that the kernel has to act on."""
    rng = np.random.default_rng(0)
    x = signal.lfilter([0.6], [1, -0.8], rng.standard_normal(SAMPLES))
    echo = signal.lfilter(rng.standard_normal(taps) / taps**0.5, 1, x)
    return x, echo + 0.1 * rng.standard_cauchy(SAMPLES)


def rows(x, taps=TAPS):
    return linalg.toeplitz(x, np.zeros(taps))


def assert_follows(adaptive, change):
    """`change(n, w, x, e)` is the equation's w(n + 1) - w(n)."""
    w = np.zeros(len(adaptive.weights))
    x, d = signals(len(w))
    trace = adaptive.trace(x, d)
    for n, row in enumerate(rows(x, len(w))):
        e = d[n] - w @ row
        np.testing.assert_allclose(trace.weights[n], w, atol=1e-8)
        assert trace.errors[n] == pytest.approx(e, abs=1e-7)
        w = w + change(n, w, row, e)
    assert np.abs(w).max() > 0.05


def gauss(e, beta=BETA):
    return np.exp(-(e**2) / (2 * beta**2))


def power(v, p):
    return np.sign(v) * np.abs(v) ** p


MEMORYLESS = {
    "lms": (lambda: papers.Lms(TAPS, step=0.02), lambda x, e: 0.02 * e * x),
    "nlms": (
        lambda: papers.Nlms(TAPS, step=0.5, regularisation=0.1),
        lambda x, e: 0.5 * e * x / (x @ x + 0.1),
    ),
    "mcc-gd": (
        lambda: papers.MccGradient(TAPS, step=0.02, kernel_width=BETA),
        lambda x, e: 0.02 * gauss(e) * e * x,
    ),
    "lms-newton": (
        lambda: papers.LmsNewton(CORRELATION, step=0.02),
        lambda x, e: 0.02 * e * np.linalg.solve(CORRELATION, x),
    ),
    "mcc-newton": (
        lambda: papers.MccNewton(CORRELATION, step=0.02, kernel_width=BETA),
        lambda x, e: 0.02 * gauss(e) * e * np.linalg.solve(CORRELATION, x),
    ),
    "nslmp": (
        lambda: papers.Nslmp(TAPS, step=0.02, p=1.4),
        lambda x, e: 0.02 * power(e * x, 0.7) / (np.sum(np.abs(x) ** 1.4) + 1e-6),
    ),
    "nlmp": (
        lambda: papers.Nlmp(TAPS, step=0.02, p=1.4),
        lambda x, e: 0.02 * power(e, 0.4) * x / (np.sum(np.abs(x) ** 1.4) + 1e-6),
    ),
    "aydin": (
        lambda: papers.Aydin(TAPS, step=0.02, a=0.6, q=1.5),
        lambda x, e: 0.02 * power(e, 0.6) * power(x, 0.3) / (np.sum(np.abs(x) ** 0.9) + 1e-6),
    ),
}
BUILDERS = {name: build for name, (build, _) in MEMORYLESS.items()} | {
    "mcc-rls": lambda: papers.MccRls(TAPS, forgetting=0.98, kernel_width=BETA),
    "windowed": lambda: papers.WindowedMccNewton(
        TAPS, step=0.3, kernel_width=BETA, window=5, forgetting=0.98
    ),
    "ar": lambda: papers.ArMccNewton(TAPS, step=0.002, kernel_width=BETA, order=2, refit_every=7),
    "density": lambda: papers.DensityFilter(TAPS, step=0.02, window=30),
}


@pytest.mark.parametrize("name", MEMORYLESS)
def test_update_is_its_equation(name):
    build, change = MEMORYLESS[name]
    assert_follows(build(), lambda n, w, x, e: change(x, e))


@pytest.mark.parametrize("beta", [BETA, np.inf])
def test_rls_solves_the_weighted_normal_equations(beta):
    _, d = signals()
    adaptive = (
        papers.Rls(TAPS, forgetting=0.98, regularisation=0.5)
        if np.isinf(beta)
        else papers.MccRls(TAPS, forgetting=0.98, kernel_width=beta, regularisation=0.5)
    )
    r, p = 0.5 * np.eye(TAPS), np.zeros(TAPS)

    def change(n, w, x, e):
        r[:] = 0.98 * r + gauss(e, beta) * np.outer(x, x)
        p[:] = 0.98 * p + gauss(e, beta) * d[n] * x
        return np.linalg.solve(r, p) - w

    assert_follows(adaptive, change)


def test_rls_stays_stable_over_a_long_run():
    x = np.random.default_rng(1).standard_normal(50_000)
    adaptive = papers.Rls(TAPS, forgetting=0.95)
    assert np.abs(adaptive.process(x, 0.5 * x)[-100:]).max() < 1e-9


def test_windowed_newton_is_equation_17():
    x, d = signals()
    r = np.eye(TAPS)

    def change(n, w, row, e):
        r[:] = 0.98 * r + gauss(e) * np.outer(row, row)
        times = np.arange(max(0, n - 4), n + 1)
        errors = d[times] - rows(x)[times] @ w
        f = 0.98 ** (n - times) * gauss(errors) * errors
        return 0.3 * np.linalg.solve(r, f @ rows(x)[times])

    assert_follows(BUILDERS["windowed"](), change)


def ar_correlation_matrix(lags, taps):
    """The full matrix of the AR process with these first lags, by the Yule-Walker recursion."""
    order, lags = len(lags) - 1, list(lags)
    predictor = np.linalg.solve(linalg.toeplitz(lags[:-1]), lags[1:]) if order else []
    while len(lags) < taps:
        lags.append(np.dot(predictor, lags[::-1][:order]))
    return linalg.toeplitz(lags)


@pytest.mark.parametrize(
    ("taps", "order", "refit_every"), [(40, 4, 1), (40, 4, 25), (8, 7, 3), (9, 4, 5), (8, 0, 4)]
)
def test_ar_newton_matches_an_explicit_matrix_inverse(taps, order, refit_every):
    inputs, _ = signals(taps)
    inverse = np.empty((taps, taps))

    def change(n, w, x, e):
        if n % refit_every == 0:
            fade = 0.97 ** np.arange(n + 1)
            faded = np.pad(inputs[n::-1] * np.sqrt(fade / fade.sum()), (0, order))
            lags = [faded[k:] @ faded[: len(faded) - k] for k in range(order + 1)]
            lags[0] += 0.2
            inverse[:] = np.linalg.inv(ar_correlation_matrix(lags, taps))
        return min(0.04, 1 / (x @ inverse @ x)) * gauss(e) * e * inverse @ x

    adaptive = papers.ArMccNewton(
        taps,
        step=0.04,
        kernel_width=BETA,
        order=order,
        forgetting=0.97,
        regularisation=0.2,
        refit_every=refit_every,
    )
    assert_follows(adaptive, change)


@pytest.mark.parametrize("normalised", [False, True])
def test_density_filter_is_equation_5(normalised):
    window = 30
    law = stats.norm.ppf((np.arange(window) + 0.5) / window)
    inputs, errors, shaped = [0.0] * window, [0.0] * window, [0.0] * TAPS

    def g(history, sample):
        history.append(sample)
        recent = np.array(history[-window:])
        scale = (np.sum(np.abs(recent) ** 0.5) / np.sum(np.abs(law) ** 0.5)) ** 2
        return scale * stats.norm.ppf((stats.rankdata(recent)[-1] - 0.5) / window)

    def change(n, w, x, e):
        shaped.insert(0, g(inputs, x[0]))
        u = np.array(shaped[:TAPS])
        return 0.02 * u * g(errors, e) / (u @ u + 1e-6 if normalised else 1)

    adaptive = papers.DensityFilter(TAPS, step=0.02, window=window, normalised=normalised)
    assert_follows(adaptive, change)


@pytest.mark.parametrize("name", BUILDERS)
@settings(derandomize=True, deadline=None, max_examples=15, database=None)
@given(cuts=st.lists(st.integers(0, SAMPLES), max_size=8).map(sorted))
def test_cutting_the_signal_changes_nothing(name, cuts):
    x, d = signals()
    adaptive = BUILDERS[name]()
    pieces = map(adaptive.process, np.split(x, cuts), np.split(d, cuts))
    whole = BUILDERS[name]().process(x, d)
    np.testing.assert_allclose(np.concatenate(list(pieces)), whole, atol=1e-10)


@pytest.mark.parametrize("name", BUILDERS)
def test_a_silent_input_leaves_the_desired_signal(name):
    d = np.concatenate((np.zeros(50), signals()[1]))
    np.testing.assert_array_equal(BUILDERS[name]().process(np.zeros(len(d)), d), d)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: papers.Lms(0, step=0.1), "taps is 0"),
        (lambda: papers.Lms(2.5, step=0.1), "taps is 2.5"),
        (lambda: papers.Lms(4, step=np.nan), "step is nan"),
        (lambda: papers.Rls(100_000, forgetting=0.99), "from 1 to 4096"),
        (lambda: papers.Rls(4, forgetting=1.5), "at most 1"),
        (lambda: papers.MccGradient(4, step=0.1, kernel_width=0), "kernel_width is 0"),
        (lambda: papers.LmsNewton(np.ones((3, 2)), step=0.1), "taps x taps"),
        (lambda: papers.LmsNewton([[1, 2], [2, 1]], step=0.1), "positive definite"),
        (lambda: papers.ArMccNewton(4, step=0.1, kernel_width=1, order=4), "from 0 to 3"),
        (lambda: papers.Lms(4, step=0.1).process([1, 2], [1]), "make them equal"),
        (lambda: papers.Lms(4, step=0.1).process([[1]], [[1]]), "1-D"),
        (lambda: papers.Lms(4, step=0.1).process([1j], [1]), "real"),
        (lambda: papers.Lms(4, step=0.1).process([1], [np.inf]), "NaN or infinity"),
        (lambda: papers.Lms(200_000, step=0.1).trace(*np.ones((2, 1000))), "shorter pieces"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(AecError, match=message):
        call()
