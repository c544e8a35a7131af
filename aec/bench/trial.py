"""One canceller on one clip."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from aec.audio.chunks import Excerpt
from aec.bench import aecmos, exhibits, measures
from aec.bench.contestants import Contestant
from aec.bench.levels import LevelLog, Levels, frame_power, levels_of, ratio_db
from aec.bench.results import Exhibit, Figures
from aec.bench.runs import BareRun, EngineRun
from aec.bench.survey import Survey
from aec.errors import AecError

VOIDING_PROBLEMS = ("swapped-inputs", "identical-inputs")  # a ranking then means nothing


@dataclass(frozen=True)
class Output:
    """What is kept of one run over a clip."""

    levels: Levels
    true_erle_db: float | None
    shown: np.ndarray
    rated: np.ndarray


class Trial:
    """Runs the whole chain; then the linear stage alone and the probe voice, where they apply."""

    def __init__(
        self, survey: Survey, contestant: Contestant, advance: Callable[[float], None]
    ) -> None:
        self._survey, self._contestant = survey, contestant
        linear_stage = contestant.linear_stage()
        self._advance = lambda frames: advance(frames / survey.frames / (2 if linear_stage else 1))

        self._run = self._start(contestant)
        self._final = self._measure(self._run)
        self._linear = self._final if contestant.linear else None
        if linear_stage:
            self._linear = self._measure(self._start(linear_stage))
        self.problems = [str(p) for p in self._run.problems if p.code in VOIDING_PROBLEMS]

    def figures(self, *, with_mos: bool) -> Figures:
        survey, final, linear = self._survey, self._final, self._linear
        echo_mos = voice_mos = None
        if with_mos:
            echo_mos, voice_mos = aecmos.rate_output(
                survey.clip.scenario, survey.rated_far, survey.rated_mic, final.rated, survey.rate
            )
        return Figures(
            erle_db=measures.erle_db(*self._powers(final)),
            linear_erle_db=measures.erle_db(*self._powers(linear)) if linear else None,
            true_erle_db=final.true_erle_db,
            true_linear_erle_db=linear.true_erle_db if linear else None,
            converge_s=measures.converge_s(*self._powers(linear or final)),
            voice_loss_db=self._voice_loss_db(),
            latency_ms=1000 * self._run.latency / survey.rate,
            cpu_percent=self._run.stopwatch.cpu_percent,
            echo_mos=echo_mos,
            voice_mos=voice_mos,
        )

    def exhibit(self) -> Exhibit:
        rate, linear, path = self._survey.rate, self._linear, self._run.echo_path()
        return Exhibit(
            exhibits.spectrogram_png(self._final.shown, self._survey.shown_mic),
            exhibits.mp3(self._final.shown, rate),
            erle_curve=measures.erle_curve(*self._powers(self._final)),
            linear_erle_curve=measures.erle_curve(*self._powers(linear)) if linear else None,
            echo_path=None if path is None else exhibits.path_envelope(path, rate),
        )

    def _start(self, contestant: Contestant) -> BareRun | EngineRun:
        survey = self._survey
        return contestant.start(survey.rate, survey.pair.far_channels, line_up=survey.clip.line_up)

    def _powers(self, output: Output) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._survey.mic_power, output.levels.power, self._survey.far_only

    def _voice_loss_db(self) -> float | None:
        survey, mic = self._survey, self._survey.probed_mic
        if survey.voice is None:
            return None
        if mic is None:
            return survey.voice.loss_db(self._final.levels)
        cleaned = self._start(self._contestant).cancel([mic], [survey.shown_far], len(mic))
        return survey.voice.loss_db(levels_of(_finite(np.concatenate(list(cleaned))), survey.rate))

    def _measure(self, run: BareRun | EngineRun) -> Output:
        survey = self._survey
        log, residual_energy = LevelLog(survey.rate), 0.0
        shown, rated = Excerpt(*survey.shown_part), Excerpt(*survey.rated_part)
        cleaned = run.cancel(survey.pair.mic_chunks(), survey.pair.far_chunks(), survey.frames)
        for out, ideal in zip(survey.in_step(cleaned), survey.echo_free_chunks(), strict=True):
            for keeper in (log, shown, rated):
                keeper.add(_finite(out))
            if survey.echo_energy:
                residual_energy += frame_power(out - ideal, survey.rate).sum()
            self._advance(len(out))
        # Equation 37 of the MCC-Newton paper: all that is not echo is taken out of both signals.
        true_erle_db = survey.echo_energy and float(ratio_db(survey.echo_energy, residual_energy))
        return Output(log.levels(), true_erle_db, shown.samples, rated.samples)


def _finite(out: np.ndarray) -> np.ndarray:
    if not np.isfinite(out).all():
        raise AecError("its output holds NaN or infinite samples. Mend the plug-in.")
    return out
