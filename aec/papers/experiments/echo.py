"""MCC-Newton paper, experiments 5 and 6: cancelling the echo of speech with 2,000 taps."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.signal import fftconvolve

from aec import papers
from aec.papers.checks import Floats
from aec.papers.experiments.identification import DIVERGED, decibels
from aec.papers.experiments.report import Claim, Panel, Report, Trials, against, listing
from aec.papers.experiments.speech import SPEECH_RMS, talkers

TAPS, TALK_S = 2000, 4.0

# The paper gives nothing below: neither rate, room, timing, noise level nor filter constants.
RATE, LOW_RATE = 48_000, 16_000
NEAR_START_S = 3.5
PATH_DECAY_DB = 60
NOISE_DB = -60  # levels are against the far end's speech
CLICK_SHARE, SOFT_CLICKS_DB, LOUD_CLICKS_DB = 0.001, -30, 20
KERNEL_WIDTH = SPEECH_RMS  # any narrower, and it takes the first echo for an outlier
AR_ORDER = 16
POWER_FLOOR = SPEECH_RMS**2 / 100  # keeps normalised steps short in the far end's pauses
FRAME_S = 0.25

# Every filter gets the best of these steps, as shares of its own stability limit.
STEP_SHARES = (0.01, 0.03, 0.1, 0.25, 0.5)


@dataclass(frozen=True)
class Call:
    rate: int
    far: Floats
    echo: Floats
    near: Floats
    noise: Floats

    @property
    def mic(self) -> Floats:
        return self.echo + self.near + self.noise

    def sample_at(self, time_s: float) -> int:
        return round(time_s * self.rate)


def _call(trials: Trials, rate: int, clicks_db: float) -> Call:
    rng = trials.generators(1)[0]
    far, near = talkers(rate, TALK_S, TALK_S)
    lead = round(NEAR_START_S * rate)
    far, near = np.pad(far, (0, lead)), np.pad(near, (lead, 0))
    path = rng.standard_normal(TAPS) * np.logspace(0, -PATH_DECAY_DB / 20, TAPS)
    echo = fftconvolve(far, path / np.linalg.norm(path))[: len(far)]
    noise_db = np.where(rng.random(len(far)) < CLICK_SHARE, clicks_db, NOISE_DB)
    return Call(rate, far, echo, near, rng.normal(0, SPEECH_RMS * 10 ** (noise_db / 20)))


def _cancel(adaptive: papers.AdaptiveFilter, call: Call) -> Floats:
    """The output, with the paper's ideal detector freezing the filter once the near end talks."""
    lead, mic = call.sample_at(NEAR_START_S), call.mic
    alone = adaptive.process(call.far[:lead], mic[:lead])
    frozen = mic - fftconvolve(call.far, _capped(adaptive.weights))[: len(mic)]
    return np.concatenate((_capped(alone), frozen[lead:]))


def _capped(values: Floats) -> Floats:
    """LMS diverges at the longer steps of the search, and still has to be scored."""
    return np.fmax(np.fmin(values, DIVERGED), -DIVERGED)


def _erle_db(call: Call, output: Floats) -> Floats:
    """Eq. 37 for each frame of the far end's speech: echo over what is left of it."""

    def frame_levels(signal: Floats) -> Floats:
        frames = signal[: call.sample_at(TALK_S)].reshape(-1, call.sample_at(FRAME_S))
        return decibels(np.mean(frames**2, axis=1))

    return frame_levels(call.echo) - frame_levels(output - call.near - call.noise)


def _best_output(build: Callable[..., papers.AdaptiveFilter], limit: float, call: Call) -> Floats:
    outputs = (_cancel(build(step=share * limit), call) for share in STEP_SHARES)
    return max(outputs, key=lambda output: _erle_db(call, output).mean())


def _newton(call: Call, kernel_width: float = KERNEL_WIDTH) -> Floats:
    build = partial(
        papers.ArMccNewton,
        TAPS,
        kernel_width=kernel_width,
        order=AR_ORDER,
        regularisation=POWER_FLOOR,
    )
    return _best_output(build, 2 / TAPS, call)


def _every_filter(call: Call) -> dict[str, Floats]:
    lms_limit = 2 / (TAPS * SPEECH_RMS**2)
    nlms = partial(papers.Nlms, TAPS, regularisation=TAPS * POWER_FLOOR)
    gradient = partial(papers.MccGradient, TAPS, kernel_width=KERNEL_WIDTH)
    outputs = {
        "LMS": _best_output(partial(papers.Lms, TAPS), lms_limit, call),
        "NLMS": _best_output(nlms, 2, call),
        "MCC-GD": _best_output(gradient, lms_limit, call),
        "LMS-Newton": _newton(call, math.inf),
        "MCC-Newton": _newton(call),
    }
    return {name: _erle_db(call, output) for name, output in outputs.items()}


def _erle_panel(title: str, curves: dict[str, Floats]) -> Panel:
    frame_ends = np.arange(1, round(TALK_S / FRAME_S) + 1) * FRAME_S
    both = [(NEAR_START_S, TALK_S)]
    return Panel(title, "time (s)", "ERLE (dB)", against(frame_ends, curves), double_talk=both)


def _by_second(curves: dict[str, Floats], second: int) -> dict[str, float]:
    frames = round(1 / FRAME_S)
    return {name: curve.reshape(-1, frames)[second].mean() for name, curve in curves.items()}


def experiment_5(trials: Trials) -> Report:
    call, slow_call = (_call(trials, rate, SOFT_CLICKS_DB) for rate in (RATE, LOW_RATE))
    output = _newton(call)
    erle, slow_erle = _erle_db(call, output), _erle_db(slow_call, _newton(slow_call))
    both = slice(call.sample_at(NEAR_START_S), call.sample_at(TALK_S))
    residual = output - call.near - call.noise
    clarity_db = float(decibels(np.var(call.near[both]) / np.var(residual[both])))
    claims = [
        Claim(
            "ERLE reaches 50 dB",
            f"{erle.max():.1f} dB in the best {FRAME_S:g} s, at {RATE} Hz with noise at "
            f"{NOISE_DB} dB and soft clicks",
            erle.max() >= 50,
            f"The paper gives no rate or noise level. At {LOW_RATE} Hz, {TALK_S:g} s hold too few "
            f"samples: {slow_erle.max():.1f} dB. Eq. 37 subtracts the noise; no live meter can.",
        ),
        Claim(
            "The output is the near-end speech and the noise",
            f"in double talk the echo left is {clarity_db:.1f} dB under the speech",
            clarity_db > 20,
            "With an ideal double-talk detector, as the paper assumes.",
        ),
    ]
    waves = {"microphone": call.mic, "output": output}
    panels = [
        Panel("Fig. 11: signals", "time (s)", "", against(np.arange(len(output)) / RATE, waves)),
        _erle_panel("Fig. 11: MCC-Newton", {f"{RATE} Hz": erle, f"{LOW_RATE} Hz": slow_erle}),
    ]
    return Report(claims, panels)


def experiment_6(trials: Trials) -> Report:
    soft, loud = (_every_filter(_call(trials, RATE, db)) for db in (SOFT_CLICKS_DB, LOUD_CLICKS_DB))
    early, late, late_soft = _by_second(soft, 1), _by_second(loud, -1), _by_second(soft, -1)
    newton = ("LMS-Newton", "MCC-Newton")
    claims = [
        Claim(
            "The Newton forms gain ERLE faster than the LMS forms",
            listing(early, "dB from 1 to 2 s, with soft clicks"),
            set(sorted(early, key=lambda name: early[name])[-2:]) == set(newton),
            f"In the first second: {listing(_by_second(soft, 0), 'dB')}.",
        ),
        Claim(
            "MCC-Newton reaches the highest ERLE in heavy-tailed noise",
            listing(late, "dB in the last second, with loud clicks"),
            late["MCC-Newton"] == max(late.values()),
            "Soft clicks pass the kernel, which then gains nothing: "
            f"{listing({name: late_soft[name] for name in newton}, 'dB')}.",
        ),
    ]
    panels = [_erle_panel("Fig. 12: soft clicks", soft), _erle_panel("Fig. 12: loud clicks", loud)]
    return Report(claims, panels)
