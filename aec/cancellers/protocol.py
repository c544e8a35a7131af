"""What the engine asks of a canceller. See docs/plugins.md."""

from typing import Protocol, runtime_checkable

from aec.compiled import Floats


class Canceller(Protocol):
    """The whole of the required protocol.

    Optional attributes: `standalone` (True: gets the far end as played, and its output is
    final), `latency` (samples, for a standalone canceller) and a static `is_installed()`.
    """

    def __init__(self, *, rate: int, block_size: int, far_channels: int, tail_ms: float) -> None:
        """Start with nothing learned."""

    def process(self, mic: Floats, far: Floats) -> Floats:
        """Return `mic` (block_size,) minus the echo of `far` (block_size, far_channels).

        The arrays belong to the engine: do not change them, and copy what you keep.
        """


@runtime_checkable
class Movable(Protocol):
    """A canceller whose filter can be moved when the delay jumps, instead of rebuilt."""

    history_frames: int

    def echo_path(self) -> Floats:
        """The learned impulse response, (taps, far_channels)."""

    def load(self, path: Floats | None, far_history: Floats, misfit: float) -> None:
        """Take `path` as learned (None: forget all), and the last `history_frames` of far end.

        `misfit` is the share of the echo's power that `path` is expected to miss.
        """


def cancel_block(canceller: Canceller, mic: Floats, far: Floats) -> Floats:
    """Call a canceller, and check that it kept its side of the protocol."""
    error = canceller.process(mic, far)
    if error.shape != mic.shape:
        raise ValueError(f"it returned shape {error.shape} for a block of {len(mic)} samples")
    return error
