"""Tracks the delay from far end to echo by a whitened, partitioned cross-correlation.

Every 64 ms of the low-rate signals adds to one cross-spectrum per 64 ms of lag. Only the partition
with the most energy, and the one before it, are turned into lags and searched for a peak.
"""

from dataclasses import dataclass

import numpy as np

from aec import fourier
from aec.alignment.history import FAR, MIC, History, recent_samples
from aec.compiled import TINY, Floats, f32, pack, step, zeros
from aec.vector import clear, copy, dot

HOP = 256
LOWEST_BIN = 16  # 125 Hz: hum and DC lie below
MEMORY = f32(0.96)  # per hop: 1.6 s
LEVEL_MEMORY = f32(0.95)
QUIET_SHARE = f32(0.03)  # bins this far under their usual power are mostly noise: whiten no further
SURE_SCORE = 9.0  # peak over its standard deviation for unrelated signals
LIKELY_SCORE = 6.5  # enough if it stays in place for LIKELY_HOPS
LIKELY_HOPS = 5
EARLY_LAGS = 120  # a reflection may be stronger than a direct sound up to 30 ms before it
EARLY_SHARE = f32(0.6)


@dataclass
class Tracker:
    plan: fourier.Plan
    taper: Floats  # block edges would correlate with each other
    far: Floats  # (partitions, 2, bins), a ring of whitened spectra
    far_power: Floats  # (partitions, bins), their power
    cross: Floats  # (partitions, 2, bins)
    variance: Floats  # of each partition's lags, were the signals unrelated
    level: Floats  # (2, bins): usual power of far end and microphone
    mic: Floats
    mic_power: Floats
    samples: Floats
    lags: Floats
    hops: int = 0
    candidate: int = -1
    agreed_hops: int = 0
    score: float = 0.0
    sure: bool = False  # of `peak` and `first`, in this hop
    peak: int = -1  # lag of the strongest arrival, in low-rate samples
    first: int = -1  # lag of the first strong arrival


def make_tracker(max_lag: int) -> Tracker:
    partitions, bins = max_lag // HOP + 2, HOP + 1
    taper = np.sin(np.pi / 2 * np.minimum(1, np.minimum(np.arange(HOP), np.arange(HOP)[::-1]) / 24))
    return pack(
        Tracker(
            fourier.plan(2 * HOP),
            (taper**2).astype(np.float32),
            far=zeros(partitions, 2, bins),
            far_power=zeros(partitions, bins),
            cross=zeros(partitions, 2, bins),
            variance=zeros(partitions),
            level=zeros(2, bins),
            mic=zeros(2, bins),
            mic_power=zeros(bins),
            samples=zeros(2 * HOP),
            lags=zeros(2 * HOP),
        )
    )


@step
def track(tracker: Tracker, history: History) -> bool:
    """Take in a hop if one is complete, and say whether it was."""
    end = (tracker.hops + 1) * HOP
    if history.low_frames < end:
        return False
    tracker.hops += 1
    slot, samples = tracker.hops % len(tracker.far), tracker.samples
    copy(recent_samples(history.low[FAR], end, 2 * HOP), samples)
    _whiten(tracker, tracker.level[FAR], tracker.far[slot], tracker.far_power[slot])
    mic, newest = recent_samples(history.low[MIC], end, HOP), samples[HOP:]
    clear(samples)
    for i in range(HOP):
        newest[i] = mic[i] * tracker.taper[i]
    _whiten(tracker, tracker.level[MIC], tracker.mic, tracker.mic_power)
    _search(tracker, _correlate(tracker))
    return True


@step
def _whiten(tracker: Tracker, level: Floats, spectrum: Floats, whitened_power: Floats) -> None:
    fourier.forward(tracker.plan, tracker.samples, spectrum)
    clear(spectrum[0, :LOWEST_BIN])
    clear(spectrum[1, :LOWEST_BIN])
    for f in range(len(level)):
        power = spectrum[0, f] ** 2 + spectrum[1, f] ** 2
        level[f] = LEVEL_MEMORY * level[f] + (f32(1) - LEVEL_MEMORY) * power + TINY
        weight = f32(1) / (power + QUIET_SHARE * level[f] + f32(1e-12))
        whitened_power[f] = power * weight
        spectrum[0, f] *= np.sqrt(weight)
        spectrum[1, f] *= np.sqrt(weight)


@step
def _correlate(tracker: Tracker) -> int:
    """Update every partition's cross-spectrum; return the one that stands out most."""
    mic, count, variance = tracker.mic, len(tracker.cross), tracker.variance
    best, best_excess = 0, f32(-np.inf)
    for k in range(count):
        slot = (tracker.hops - k) % count
        far, cross, energy = tracker.far[slot], tracker.cross[k], f32(0)
        for f in range(mic.shape[1]):
            real = MEMORY * cross[0, f] + far[0, f] * mic[0, f] + far[1, f] * mic[1, f] + f32(1e-12)
            imag = MEMORY * cross[1, f] + far[0, f] * mic[1, f] - far[1, f] * mic[0, f] + f32(1e-12)
            cross[0, f], cross[1, f] = real, imag
            energy += real * real + imag * imag
        chance = dot(tracker.far_power[slot], tracker.mic_power)
        variance[k] = MEMORY * MEMORY * variance[k] + chance + f32(1)
        excess = (energy - variance[k]) / np.sqrt(variance[k])
        if excess > best_excess:
            best, best_excess = k, excess
    return best


@step
def _search(tracker: Tracker, best: int) -> None:
    lags, samples = tracker.lags, tracker.samples
    fourier.inverse(tracker.plan, tracker.cross[best], samples)
    # An arrival spills into the wrapped half of the next partition's transform as well.
    start = max(best - 1, 0)
    copy(samples[:HOP], lags[(best - start) * HOP :])
    other = start if best else 1
    fourier.inverse(tracker.plan, tracker.cross[other], samples)
    copy(samples[:HOP], lags[(other - start) * HOP :])
    peak = 0
    for i in range(len(lags)):
        lags[i] = abs(lags[i])
        peak = i if lags[i] > lags[peak] else peak
    first = max(peak - EARLY_LAGS, 0)
    while lags[first] < EARLY_SHARE * lags[peak]:
        first += 1
    variance = max(tracker.variance[start], tracker.variance[start + 1])
    tracker.score = lags[peak] * 2 * HOP / np.sqrt(2 * variance)
    lag = start * HOP + peak
    agrees = abs(lag - tracker.candidate) <= 8 and tracker.score > LIKELY_SCORE
    tracker.agreed_hops = tracker.agreed_hops + 1 if agrees else 0
    tracker.candidate = lag
    needed_hops = 1 if tracker.score > SURE_SCORE else LIKELY_HOPS
    tracker.sure = tracker.agreed_hops >= needed_hops
    if tracker.sure:
        tracker.peak, tracker.first = lag, start * HOP + first
