"""Runs every contestant on every clip, across the cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import partial
from typing import Any

from aec.bench import exhibits
from aec.bench.clips import Clip
from aec.bench.contestants import Contestant
from aec.bench.levels import FRAMES_PER_S
from aec.bench.results import ClipResult, Comparison, Exhibit, Failure
from aec.bench.survey import Survey
from aec.bench.trial import Trial
from aec.cancellers.registry import builtin_names
from aec.engine import EchoCanceller
from aec.errors import AecError

MAX_ILLUSTRATED_CLIPS = 12  # about 1 MB each in the report
SURVEY_COST = 0.2  # beside 1 for a trial
POLL_S = 0.1

Advance = Callable[[float], None]
Outcome = tuple[ClipResult | None, list[Failure]]


@dataclass(frozen=True)
class Job:
    clip: Clip
    contestants: Sequence[Contestant]
    with_mos: bool
    illustrated: bool

    @property
    def cost(self) -> float:
        return SURVEY_COST + len(self.contestants)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def compare_clips(
    clips: Sequence[Clip],
    contestants: Sequence[Contestant],
    *,
    workers: int = 1,
    with_mos: bool = False,
    illustrated: bool = False,
    show: Callable[[float], None] = lambda share: None,
) -> Comparison:
    """A clip or a canceller that fails is noted, and the rest go on."""
    # With fewer clips than workers, the contestants are shared out too.
    groups = min(len(contestants), max(1, workers // max(1, len(clips))))
    shown = {i * len(clips) // MAX_ILLUSTRATED_CLIPS for i in range(MAX_ILLUSTRATED_CLIPS)}
    jobs = [
        Job(clip, contestants[group::groups], with_mos, illustrated and index in shown)
        for index, clip in enumerate(clips)
        for group in range(groups)
    ]
    total = sum(job.cost for job in jobs)
    workers = min(workers, len(jobs))
    run = partial(_run_in_pool, workers=workers) if workers > 1 else _run_here
    outcomes = run(jobs, lambda done: show(done / total))

    results: dict[Clip, ClipResult] = {}
    for job, (part, _) in zip(jobs, outcomes, strict=True):
        if part and part.figures:
            whole = results.setdefault(job.clip, part)
            whole.problems |= part.problems
            whole.figures |= part.figures
            whole.outputs |= part.outputs
    failures = dict.fromkeys(failure for _, failures in outcomes for failure in failures)
    return Comparison([c.name for c in contestants], list(results.values()), list(failures))


def run_job(job: Job, advance: Advance) -> Outcome:
    name = job.clip.name
    try:
        survey = Survey(job.clip, lambda share: advance(share * SURVEY_COST))
    except AecError as error:
        advance(job.cost)
        return None, [Failure(name, str(error))]

    result, failures = _describe(survey, job.illustrated), []
    for contestant in job.contestants:
        try:
            trial = Trial(survey, contestant, advance)
            result.figures[contestant.name] = trial.figures(with_mos=job.with_mos)
            result.problems.update(trial.problems)
            if job.illustrated:
                result.outputs[contestant.name] = trial.exhibit()
        except Exception as error:  # a plug-in may raise anything
            message = str(error) if isinstance(error, AecError) else repr(error)
            failures.append(Failure(name, message, contestant.name))
    return result, failures


def _describe(survey: Survey, illustrated: bool) -> ClipResult:
    rate, (start, length) = survey.rate, survey.shown_part
    result = ClipResult(
        name=survey.clip.name,
        scenario=survey.clip.scenario,
        rate=rate,
        seconds=survey.frames / rate,
        far_only_s=int(survey.far_only.sum()) / FRAMES_PER_S,
        voice=survey.voice_source,
        excerpt_s=(start / rate, (start + length) / rate),
    )
    if illustrated:
        inputs = {"Far end": survey.shown_far.mean(axis=1), "Microphone": survey.shown_mic}
        result.inputs = {
            name: Exhibit(exhibits.spectrogram_png(x, x), exhibits.mp3(x, rate))
            for name, x in inputs.items()
        }
    return result


def _run_here(jobs: list[Job], report: Advance) -> list[Outcome]:
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done
        done += amount
        report(done)

    return [run_job(job, advance) for job in jobs]


def _run_in_pool(jobs: list[Job], report: Advance, workers: int) -> list[Outcome]:
    _compile_once(jobs)
    context = multiprocessing.get_context("spawn")
    done, cancelled = context.Value("d", 0.0), context.RawValue("b", False)
    pool = ProcessPoolExecutor(workers, context, _start_worker, (done, cancelled))
    try:
        futures = [pool.submit(_run_job_in_worker, job) for job in jobs]
        while wait(futures, POLL_S).not_done:
            report(done.get_obj().value)
        return [future.result() for future in futures]
    except BrokenProcessPool:
        raise AecError(
            "a worker crashed or ran out of memory. Try fewer --jobs, or leave out a plug-in."
        ) from None
    finally:
        cancelled.value = True
        pool.shutdown(cancel_futures=True)


def _compile_once(jobs: list[Job]) -> None:
    """Fill numba's cache here, or every worker would compile the same kernels."""
    for settings in {contestant.settings for job in jobs for contestant in job.contestants}:
        if settings.canceller in builtin_names:
            EchoCanceller(16000, preset=settings)


_shared: dict[str, Any] = {}  # a worker's handles on the parent's counters


def _start_worker(done: Any, cancelled: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and cancels
    _shared.update(done=done, cancelled=cancelled)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _run_job_in_worker(job: Job) -> Outcome:
    def advance(amount: float) -> None:
        if _shared["cancelled"].value:
            raise KeyboardInterrupt
        with _shared["done"].get_lock():
            _shared["done"].value += amount

    return run_job(job, advance)
