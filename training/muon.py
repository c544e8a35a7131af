"""Momentum with orthogonalised updates (Muon, after Jordan et al., 2024), in float32.

PyTorch's own works in bfloat16, which most processors only emulate.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.93
QUINTIC = 3.4445, -4.775, 2.0315  # drives every singular value toward one
ROUNDS = 5


class Muon:
    """Treats each matrix as a stack of blocks as tall as `rows`: a GRU's gates, say."""

    def __init__(self, matrices: Iterable[Tensor], rows: int) -> None:
        self._velocities = {matrix: torch.zeros_like(matrix) for matrix in matrices}
        self._rows = rows

    @torch.no_grad()
    def step(self, rate: float, decay: float) -> None:
        for matrix, velocity in self._velocities.items():
            assert matrix.grad is not None
            velocity.lerp_(matrix.grad, 1 - MOMENTUM)
            rows = len(matrix) if len(matrix) % self._rows else self._rows
            blocks = matrix.grad.lerp(velocity, MOMENTUM).view(-1, rows, matrix.shape[1])
            matrix.mul_(1 - rate * decay).sub_(_orthogonal(blocks).view_as(matrix), alpha=rate)


def _orthogonal(blocks: Tensor) -> Tensor:
    a, b, c = QUINTIC
    blocks = blocks / (blocks.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(ROUNDS):
        gram = blocks @ blocks.mT
        blocks = a * blocks + (b * gram + c * gram @ gram) @ blocks
    return blocks
