"""Fits the network to stored examples, by truncated backpropagation through time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from aec.suppressor.features import FEATURES
from training.loss import COSTS, costs
from training.model import UNITS, Model
from training.muon import Muon

LANES = 48  # scenes read side by side
FRAMES = 100  # of each, per step
FRESH_SHARE = 0.7  # the other scenes start in the last one's state, as in a call that never ends
MATRIX_RATE, MATRIX_DECAY = 0.012, 0.02
VECTOR_RATE = 0.006
WARM_UP_STEPS = 50
COOLING_SHARE = 0.6  # of the steps, over which the rates fall to nothing
REPORT_STEPS = 250


def fit(
    model: Model, examples: list[Path], steps: int, seed: int
) -> Iterator[tuple[int, dict[str, float]]]:
    """Train `model` in place, and yield the step and the mean costs now and then."""
    matrices = [value for value in model.parameters() if value.ndim == 2 and len(value) >= UNITS]
    muon = Muon(matrices, UNITS)
    adam = torch.optim.Adam([value for value in model.parameters() if value not in set(matrices)])
    lanes = [_lane(examples, rng) for rng in np.random.default_rng(seed).spawn(LANES)]
    state, history = torch.zeros(2, LANES, UNITS), []
    for step in range(1, steps + 1):
        chunks, fresh = zip(*map(next, lanes), strict=True)
        rows = torch.from_numpy(np.stack(chunks, axis=1))
        state = state.detach() * ~torch.tensor(fresh)[:, None]
        logits, state = model(rows[..., :FEATURES].float().clamp_(-8, 8), state)
        cost: Tensor = costs(logits, rows[..., FEATURES:].float())
        model.zero_grad()
        cost.sum().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 0.05, error_if_nonfinite=True)
        pace = min(step / WARM_UP_STEPS, 1, (steps + 1 - step) / (COOLING_SHARE * steps))
        adam.param_groups[0]["lr"] = pace * VECTOR_RATE
        adam.step()
        muon.step(pace * MATRIX_RATE, MATRIX_DECAY)
        history.append(cost.detach())
        if step % REPORT_STEPS == 0 or step == steps:
            yield step, dict(zip(COSTS, torch.stack(history).mean(0).tolist(), strict=True))
            history.clear()


def _lane(paths: list[Path], rng: np.random.Generator) -> Iterator[tuple[np.ndarray, bool]]:
    """Endless chunks of random scenes, and whether each starts from a blank state."""
    skipped = FRAMES * int(rng.integers(12))  # or all lanes would start scenes in the same step
    while True:
        rows = np.load(paths[rng.integers(len(paths))], mmap_mode="r")
        for start in range(skipped, len(rows) - FRAMES + 1, FRAMES):
            yield rows[start : start + FRAMES], start == 0 and rng.random() < FRESH_SHARE
        skipped = 0
