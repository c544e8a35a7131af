"""Watches a chain, block by block, and reports `Stats`. It never touches the audio."""

import math
from collections import deque

from aec.alignment.delay import Tracker
from aec.alignment.drift import DelayLine
from aec.alignment.health import WORKING, WORKING_WELL
from aec.alignment.history import FAR, LOW_FRAMES, MIC, recent
from aec.alignment.offset import Offset, find_offset
from aec.chain import Chain
from aec.compiled import Floats, bind, kernel, pack, unpack
from aec.metrics import activity, diagnosis
from aec.metrics.activity import LINEAR, OUT, Activity, expect_more_echo, measure
from aec.metrics.diagnosis import Symptoms, examine
from aec.metrics.stats import Problem, Stats
from aec.settings import Settings

LEAST_MEASURED_BLOCKS = 10
CONVERGED_LINEAR_DB = 10
CONVERGED_BLOCKS = 150  # of useful work: enough where noise or distortion hold the ERLE down
SEARCH_GAP, MOST_SEARCH_GAP = 250, 6000  # blocks between wide searches for a missing echo
SUSPECT_DELAY_MS = 100
DROPOUT_MEMORY_BLOCKS = 3000
NOTABLE_JUMPS = 5  # a delay that jumps this often means lost audio


@kernel
def _update(
    levels: Activity,
    symptoms: Symptoms,
    tracker: Tracker,
    line: DelayLine,
    mic: Floats,
    far: Floats,
    aligned: Floats,
    late_mic: Floats,
    late_linear: Floats,
    out: Floats,
) -> None:
    measure(levels, aligned.reshape(-1), late_mic, late_linear, out)
    examine(symptoms, mic, far, levels.far_active, tracker.sure, line.drift)


class Monitor:
    def __init__(
        self, rate: int, settings: Settings, chain: Chain, mic: Floats, far: Floats
    ) -> None:
        self._rate, self._max_delay_ms, self._mic, self._far = rate, settings.max_delay_ms, mic, far
        self._energies = Activity()
        self._levels, self._symptoms = pack(self._energies), pack(Symptoms())
        self._dropout_blocks: deque[int] = deque(maxlen=1000)
        self._searched_block, self._search_gap = -SEARCH_GAP, SEARCH_GAP
        self._offset: Offset | None = None
        self.expect_more_echo = bind(expect_more_echo, self._levels)
        self.watch(chain)

    def watch(self, chain: Chain) -> None:
        aligner, block = chain.aligner, len(self._mic)
        self._aligner = aligner
        self.expect_more_echo()
        self.update = bind(
            _update,
            self._levels,
            self._symptoms,
            aligner.tracker,
            aligner.line,
            self._mic,
            self._far,
            aligner.aligned,
            chain.mixer.mic[:block],
            chain.mixer.linear[:block],
            chain.out,
        )

    def report_dropout(self) -> None:
        self._dropout_blocks.append(unpack(self._levels).blocks)

    def read(self) -> Stats:
        levels, peak = unpack(self._levels), unpack(self._aligner.tracker).peak
        measured = levels.measured_blocks >= LEAST_MEASURED_BLOCKS
        erle, linear, mean, mean_linear = (
            _db(energies[activity.MIC] / energies[stage]) if measured else None
            for energies in (self._energies.recent, self._energies.total)
            for stage in (OUT, LINEAR)
        )
        delay_ms = 1000 * peak * self._aligner.rings.factor / self._rate if peak >= 0 else None
        useful_blocks = unpack(self._aligner.health).useful_blocks
        converged = peak >= 0 and (
            useful_blocks > CONVERGED_BLOCKS
            or (useful_blocks > 0 and (linear or 0) > CONVERGED_LINEAR_DB)
        )
        return Stats(
            erle_db=erle,
            linear_erle_db=linear,
            mean_erle_db=mean,
            mean_linear_erle_db=mean_linear,
            measuring=levels.far_active and not levels.near_blocks,
            delay_ms=delay_ms,
            drift_ppm=1e6 * unpack(self._aligner.line).drift,
            converged=converged,
            far_active=levels.far_active,
            near_active=levels.near_blocks > 0,
            far_dbfs=_db(levels.far_level),
            mic_dbfs=_db(levels.mic_level),
            out_dbfs=_db(levels.out_level),
            seconds=levels.blocks * len(self._mic) / self._rate,
            problems=self._diagnose(converged, delay_ms),
        )

    def _diagnose(self, converged: bool, delay_ms: float | None) -> tuple[Problem, ...]:
        symptoms = unpack(self._symptoms)
        fault = diagnosis.input_problem(symptoms) or self._echo_problem(symptoms, delay_ms)
        since = symptoms.blocks - DROPOUT_MEMORY_BLOCKS
        dropouts = sum(block >= since for block in self._dropout_blocks.copy())
        jumps = sum(frame >= since * len(self._mic) for frame in self._aligner.jump_frames.copy())
        dropouts = dropouts or jumps * (jumps >= NOTABLE_JUMPS)
        problems = diagnosis.quality_problems(symptoms, dropouts, converged)
        return (fault, *problems) if fault else tuple(problems)

    def _echo_problem(self, symptoms: Symptoms, delay_ms: float | None) -> Problem | None:
        health = unpack(self._aligner.health)
        left = health.slow_error / (health.slow_mic + 1e-20)
        patience = diagnosis.UNHEARD_BLOCKS if delay_ms is None else diagnosis.LOST_BLOCKS
        if symptoms.unheard_blocks >= patience and left > WORKING:
            return diagnosis.echo_problem(self._search(symptoms.blocks), self._max_delay_ms)
        # With the microphone a little ahead, the tracker holds on to a reflection.
        suspect = delay_ms is not None and delay_ms < SUSPECT_DELAY_MS and left > WORKING_WELL
        if suspect and symptoms.far_blocks >= diagnosis.UNHEARD_BLOCKS:
            offset = self._search(symptoms.blocks)
            if offset is not None and -SUSPECT_DELAY_MS < offset.ms < 0:
                return diagnosis.echo_problem(offset, self._max_delay_ms)
        return None

    def _search(self, block: int) -> Offset | None:
        """Costs tens of milliseconds, so it is repeated less often while its answer stands."""
        if block >= self._searched_block + self._search_gap:
            rings, end = self._aligner.rings, unpack(self._aligner.history).low_frames
            low = recent(rings.low, end, min(end, LOW_FRAMES)).copy()
            offset = find_offset(low[MIC], low[FAR], self._rate / rings.factor, self._max_delay_ms)
            stands = (offset is None) == (self._offset is None)
            self._search_gap = min(2 * self._search_gap, MOST_SEARCH_GAP) if stands else SEARCH_GAP
            self._searched_block, self._offset = block, offset
        return self._offset


def _db(power: float) -> float:
    return 10 * math.log10(max(power, 1e-12))
