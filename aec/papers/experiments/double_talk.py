"""Density paper, figure 7: an echo canceller in double talk, with no detector."""

from functools import partial

import numpy as np

from aec import papers
from aec.papers.experiments.identification import learning_curves
from aec.papers.experiments.report import Claim, Panel, Report, Trials, against, listing
from aec.papers.experiments.speech import SPEECH_RMS, talkers
from aec.papers.experiments.stable_signals import MODELLING_ERROR, PATH, PRINTED, RIVALS, rivals

RATE = 8000
# The paper's timing is only in its figure.
DURATION_S = 16.0
NEAR_TALKS_S = [(5.0, 8.0), (11.0, 14.0)]

HELD_DB = -6.0  # a filter this close to the path still takes 6 dB off a white echo
PLOT_FRAME = 800  # samples
GUARDED = "NLMP, regularised"


def figure_7(trials: Trials) -> Report:
    """One run with no random part, so `trials` changes nothing."""
    time = np.arange(round(DURATION_S * RATE)) / RATE
    talking = np.any([(start <= time) & (time < end) for start, end in NEAR_TALKS_S], axis=0)
    far, speech = talkers(RATE, DURATION_S, talking.sum() / RATE)
    near = np.zeros(len(time))
    near[talking] = speech

    p = 1.44
    builders = rivals(p=p, a=0.1)
    builders[PRINTED] = partial(papers.DensityFilter, len(PATH), step=0.1, window=1000)
    # Not in the paper: lambda as large as the usual sum |x|^p, so that pauses take short steps.
    usual_sum = len(PATH) * SPEECH_RMS**p
    builders[GUARDED] = partial(papers.Nlmp, len(PATH), step=0.01, p=p, regularisation=usual_sum)
    curves = learning_curves(builders, PATH, [(far, near)])

    worst = {name: curve[talking].max() for name, curve in curves.items()}
    guarded_db = worst.pop(GUARDED)
    before = {name: curves[name][talking.argmax()] for name in worst}
    claims = [
        Claim(
            "The density filter alone holds through double talk",
            listing(worst, "dB at worst"),
            worst[PRINTED] < HELD_DB < min(worst[name] for name in RIVALS),
            "The rivals divide by the far end's level, so its pauses lengthen their steps. With "
            f"lambda raised from Table 2's 1e-6, NLMP's worst is {guarded_db:.1f} dB.",
        ),
        Claim(
            "The density filter converges more slowly",
            listing(before, "dB before the first double talk"),
            before[PRINTED] == max(before.values()),
        ),
    ]
    peaks = {name: curve.reshape(-1, PLOT_FRAME).max(axis=1) for name, curve in curves.items()}
    panel = Panel(
        f"Fig. 7: the worst of each {PLOT_FRAME / RATE:g} s",
        "time (s)",
        MODELLING_ERROR,
        against(time[PLOT_FRAME // 2 :: PLOT_FRAME], peaks),
        y_range=(-55, 35),
        double_talk=NEAR_TALKS_S,
    )
    return Report(claims, [panel])
