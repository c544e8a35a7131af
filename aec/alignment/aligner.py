"""Keeps a canceller's far end lined up with the echo, and moves its filter when that jumps."""

from collections import deque
from collections.abc import Callable

import numpy as np

from aec.alignment import drift
from aec.alignment.delay import Tracker, make_tracker, track
from aec.alignment.drift import REACH, DelayLine, make_delay_line
from aec.alignment.health import WORKING, WORKING_WELL, Health, observe
from aec.alignment.history import History, make_history, recent, record
from aec.alignment.memory import PathMemory
from aec.cancellers.protocol import Canceller, Movable, cancel_block
from aec.compiled import Floats, bind, kernel, pack, unpack, zeros
from aec.settings import Settings

LEAD_MS = 7  # the filter starts this long before the first arrival
LEAST_LEAD_MS = 3
MOST_LEAD_MS = 30
NEARBY_MS = 100  # a filter that works is kept when the first arrival is this close to its start
JUMP_MS = 2
FIRST_REPLAY_S = 1.5
LATER_REPLAY_S = 0.5
DRIFT_ROOM_S = 2  # drift may carry the delay this far past the longest that is searched
WORTH_SAVING = 0.3
PLAIN_MATCH = 0.1  # leaves this share of the microphone unexplained
RECALLED_MISFIT = 0.01
SAVE_HOPS = 32  # a hop is 64 ms
EAGER_SEARCH_HOPS = 12
SEARCH_HOPS = 1000


@kernel
def _take_block(
    history: History, tracker: Tracker, line: DelayLine, mic: Floats, far: Floats, aligned: Floats
) -> bool:
    record(history, mic, far)
    drift.read(line, history, aligned)
    return track(tracker, history)


@kernel
def _follow(line: DelayLine, health: Health, mic: Floats, error: Floats, estimate: Floats) -> None:
    for i in range(len(mic)):
        error[i] = error[i] if abs(error[i]) < 1e9 else mic[i]  # a plug-in may return NaN
        estimate[i] = mic[i] - error[i]
    observe(health, mic, error, estimate)
    drift.steer(line, error, estimate)


@kernel
def _set_delay(line: DelayLine, history: History, delay: Floats, aligned: Floats) -> None:
    line.delay = delay[0]
    drift.read(line, history, aligned)


class Aligner:
    """Owns the canceller. `take_block`, then `cancel`, fill `aligned`, `error` and `estimate`."""

    def __init__(
        self, rate: int, settings: Settings, mic: Floats, far: Floats, make: Callable[[], Canceller]
    ) -> None:
        block, channels = far.shape
        self.rate, self._mic, self._make = rate, mic, make
        self._max_delay = round(settings.max_delay_ms * rate / 1000)
        longest = self._max_delay + DRIFT_ROOM_S * rate
        past_frames = (round(100 * FIRST_REPLAY_S + settings.tail_ms / 10) + 12) * block
        self.rings, self.history = make_history(
            rate, block, channels, (longest + past_frames) / rate + 0.1
        )
        self.tracker = make_tracker(self._max_delay // self.rings.factor)
        self.line = make_delay_line(rate, longest, past_frames)
        self.health = pack(Health())
        self.aligned, self.error, self.estimate = zeros(block, channels), zeros(block), zeros(block)
        self._past, self._new_delay = zeros(past_frames, channels), np.zeros(1)
        self.take_block = bind(
            _take_block, self.history, self.tracker, self.line, mic, far, self.aligned
        )
        self._follow = bind(_follow, self.line, self.health, mic, self.error, self.estimate)
        self._read_past = bind(_set_delay, self.line, self.history, self._new_delay, self._past)
        self.locked = False
        self.jump_frames: deque[int] = deque(maxlen=100)
        taps = round(settings.tail_ms * rate / 1000)
        self._memory = PathMemory(self.history, self.rings.factor, taps, self._max_delay)
        self._saved_hop = self._moved_hop = -SAVE_HOPS
        self._lost_hop: int | None = None
        self._lost_blocks = 0
        self._suspect = -np.inf  # the delay of the last match
        self._quietest = 0.0  # microphone energy since the path was lost
        self._adopt(make())

    def cancel(self) -> None:
        self.error[...] = cancel_block(self.canceller, self._mic, self.aligned)
        self._follow()

    def advance_far(self, skipped: Floats) -> None:
        """Take in far end without microphone, which lengthens the delay and disturbs nothing."""
        ring, count = self.rings.far, len(skipped)
        size, frames = ring.shape[1] // 2, unpack(self.history).frames
        shifted = np.hstack([recent(ring, frames, size - count), np.nan_to_num(skipped.T)])
        ring[...] = np.tile(np.roll(shifted, frames % size, axis=1), 2)
        self._realign(unpack(self.line).delay + count)
        self._moved_hop = unpack(self.tracker).hops + SAVE_HOPS

    def echo_path(self) -> Floats | None:
        if self._movable is None:
            return None
        return np.pad(self._movable.echo_path(), ((round(unpack(self.line).delay), 0), (0, 0)))

    def review(self) -> None:
        """After each of the tracker's hops: is the filter still in the right place?"""
        tracker, health = unpack(self.tracker), unpack(self.health)
        if self._movable is not None and self.locked:
            self._tend_memory(self._movable, tracker.hops, health)
        # After a move, the tracker's old peak takes a while to fade.
        if tracker.sure and tracker.hops - self._moved_hop > EAGER_SEARCH_HOPS:
            self._place(tracker, health)

    def _place(self, tracker: Tracker, health: Health) -> None:
        arrival, per_ms = tracker.first * self.rings.factor, self.rate / 1000
        delay = unpack(self.line).delay
        wanted = max(arrival - LEAD_MS * per_ms, REACH) if arrival > 2 * REACH else 0
        lead_ms = (arrival - delay) / per_ms
        in_place = LEAST_LEAD_MS <= lead_ms <= MOST_LEAD_MS or abs(wanted - delay) < per_ms
        steerable_now = delay < REACH <= wanted
        if self.locked and in_place and not steerable_now:
            return
        left = health.slow_error / health.slow_mic
        if not self.locked:
            self.locked = True
            self._relearn(wanted, FIRST_REPLAY_S)
        elif self._movable is not None and left < WORKING and abs(lead_ms) < NEARBY_MS:
            self._move(self._movable, self._movable.echo_path(), delay, wanted, left)
        elif left > WORKING_WELL:  # else the peak is false: a repeated beat, say
            self._relearn(wanted, LATER_REPLAY_S)
        self._moved_hop = tracker.hops

    def _tend_memory(self, canceller: Movable, hop: int, health: Health) -> None:
        newly_lost, self._lost_blocks = health.lost_blocks > self._lost_blocks, health.lost_blocks
        working = (
            health.slow_error < WORKING * health.slow_mic and health.error < WORKING * health.mic
        )
        if self._lost_hop is None and newly_lost and not self._memory.empty:
            self._lost_hop, self._quietest, self._suspect = hop, health.mic, -np.inf
        if self._lost_hop is not None:
            hops_lost = hop - self._lost_hop
            self._quietest = min(self._quietest, health.mic)
            # Later looks are for a muted loudspeaker that comes back.
            sounding = hops_lost < SEARCH_HOPS and health.mic > 4 * self._quietest and not working
            eager = hops_lost <= EAGER_SEARCH_HOPS
            if hops_lost % 2 and (eager or sounding) and self._recall(canceller, health):
                self._lost_hop, self._moved_hop, self._saved_hop = None, hop, hop
            if eager:
                return
        worth_saving = working and health.slow_error < WORTH_SAVING * health.slow_mic
        if worth_saving and not newly_lost and hop - self._saved_hop >= SAVE_HOPS:
            frames = unpack(self.history).frames
            self._memory.save(canceller.echo_path(), recent(self.rings.far, frames, self.rate // 2))
            self._saved_hop, self._lost_hop = hop, None

    def _recall(self, canceller: Movable, health: Health) -> bool:
        match = self._memory.find()
        if match is None or match.unexplained > 0.5 * health.error / health.mic:
            return False
        # One vowel can fit a wrong delay. Short of a plain match, two looks must agree.
        confirmed, self._suspect = abs(match.delay - self._suspect) < 1e-4 * self.rate, match.delay
        if match.unexplained > PLAIN_MATCH and not confirmed:
            return False
        if abs(match.delay - unpack(self.line).delay) > JUMP_MS * self.rate / 1000:
            self.jump_frames.append(unpack(self.history).frames)
        self._move(canceller, match.path, match.delay, max(match.delay, REACH), RECALLED_MISFIT)
        return True

    def _move(
        self, canceller: Movable, path: Floats, path_delay: float, wanted: float, misfit: float
    ) -> None:
        """Load a path whose first tap lies at `path_delay`, with the delay line near `wanted`."""
        shift = int(np.floor(path_delay - wanted))
        moved = np.zeros_like(path)
        if abs(shift) < len(path):
            moved[max(shift, 0) : len(path) + shift] = path[
                max(-shift, 0) : len(path) - max(shift, 0)
            ]
        canceller.load(
            moved, self._realign(path_delay - shift)[-canceller.history_frames :], misfit
        )

    def _relearn(self, delay: float, seconds: float) -> None:
        block, frames = len(self._mic), unpack(self.history).frames
        count = min(round(100 * seconds) * block, frames)
        past = self._realign(delay)
        start = len(past) - count
        if self._movable is None:
            self._adopt(self._make())
        else:
            self._movable.load(None, past[start - self._movable.history_frames : start], 1)
        mic = recent(self.rings.mic, frames, count)
        for i in range(0, count, block):
            self.canceller.process(mic[i : i + block], past[start + i : start + i + block])

    def _realign(self, delay: float) -> Floats:
        """Set the delay, and return the far end up to now as it would have been aligned."""
        self._new_delay[0] = delay
        self._read_past()
        return self._past

    def _adopt(self, canceller: Canceller) -> None:
        self.canceller = canceller
        self._movable = canceller if isinstance(canceller, Movable) else None
