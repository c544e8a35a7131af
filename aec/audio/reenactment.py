"""A canceller that does again what a recording's notes say was done."""

from collections import deque

import numpy as np
from numpy.typing import ArrayLike

from aec.audio.notes import Dropout, Notes, Switch
from aec.engine import EchoCanceller


class Reenactment(EchoCanceller):
    """Makes each switch, and reports each dropout, at its frame however the input is cut."""

    def __init__(self, notes: Notes) -> None:
        super().__init__(
            notes.rate,
            preset=notes.settings,
            far_channels=notes.far_channels,
            chunk_size=notes.rate // 100,
        )
        self.prepare({switch.canceller for switch in notes.switches if switch.canceller})
        events: list[Switch | Dropout] = [*notes.switches, *notes.dropouts]
        self._noted_events = deque(sorted(events, key=lambda event: event.frame))
        self._reenacted_frames = 0

    def process(self, mic: ArrayLike, far: ArrayLike | None = None) -> np.ndarray:
        mic, far = np.asarray(mic), np.asarray(far)
        events, first_frame = self._noted_events, self._reenacted_frames
        self._reenacted_frames += len(mic)
        pieces, start = [], 0
        while events and events[0].frame < self._reenacted_frames:
            event = events.popleft()
            stop = event.frame - first_frame
            pieces.append(super().process(mic[start:stop], far[start:stop]))
            start = stop
            if isinstance(event, Switch):
                self.switch(canceller=event.canceller, suppress=event.suppress, bypass=event.bypass)
            else:
                self.report_dropout()
        pieces.append(super().process(mic[start:], far[start:]))
        return np.concatenate(pieces)
