"""One-sample MCC-Newton with the correlation matrix estimated through an AR model."""

from aec.compiled import kernel
from aec.papers import checks
from aec.papers.autoregressive import InputModel, advance, learn, new_model, refit
from aec.papers.correntropy import correntropy
from aec.papers.transversal import AdaptiveFilter, Run, add_scaled, dot, observe

MAX_ORDER = 64
MIN_MEMORY = 100  # samples; fewer say little about a spectrum


@kernel
def _descend(
    run: Run,
    model: InputModel,
    samples_seen: int,
    step: float,
    kernel_width: float,
    forgetting: float,
    regularisation: float,
    refit_every: int,
) -> None:
    for n in range(len(run.desired)):
        x, e = observe(run, n)
        learn(model, x, forgetting)
        if (samples_seen + n) % refit_every == 0:
            refit(model, x, samples_seen + n + 1, forgetting, regularisation)
        else:
            advance(model, x)
        safe_step = step / max(1.0, step * dot(x, model.direction))
        add_scaled(run.weights, safe_step * correntropy(e, kernel_width) * e, model.direction)


class ArMccNewton(AdaptiveFilter):
    """Eq. 23: w += mu G(e) e R^-1 x, with R from an AR model of the input. O(taps) a sample.

    A `step` mu under 1 / taps is usual. One thing is added to the paper: mu is cut to
    1 / x'R^-1 x where it would overshoot, as it does when speech starts and the model still
    describes silence. An infinite `kernel_width` gives LMS-Newton.

    The model has the given `order` and is fitted every `refit_every` samples (by default, 16
    times in the filter's length). The input's autocorrelation fades by `forgetting` a sample (by
    default over the filter's length), and `regularisation`, a power, is added to it at lag 0.
    """

    def __init__(
        self,
        taps: int,
        *,
        step: float,
        kernel_width: float,
        order: int,
        forgetting: float | None = None,
        regularisation: float = 1e-6,
        refit_every: int | None = None,
    ) -> None:
        super().__init__(taps)
        if forgetting is None:
            forgetting = 1 - 1 / max(taps, MIN_MEMORY)
        if refit_every is None:
            refit_every = max(1, taps // 16)
        self.step = checks.non_negative("step", step)
        self.kernel_width = checks.positive("kernel_width", kernel_width)
        self.forgetting = checks.positive("forgetting", forgetting, most=1 - 1e-9)
        self.regularisation = checks.positive("regularisation", regularisation)
        self._refit_every = checks.count("refit_every", refit_every, most=2**31)
        order = checks.count("order", order, least=0, most=min(MAX_ORDER, taps - 1))
        self._model = new_model(taps, order)
        self._samples_seen = 0

    def _adapt(self, run: Run) -> None:
        _descend(
            run,
            self._model,
            self._samples_seen,
            self.step,
            self.kernel_width,
            self.forgetting,
            self.regularisation,
            self._refit_every,
        )
        self._samples_seen += len(run.desired)
