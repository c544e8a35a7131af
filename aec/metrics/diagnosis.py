"""Names why cancellation cannot work, and what to do about it."""

from dataclasses import dataclass

import numpy as np

from aec.alignment.offset import Offset
from aec.compiled import Floats, f32, step
from aec.metrics.stats import Problem

SILENT_PEAK = 1e-5  # -100 dBFS
FULL_SCALE = f32(0.99)
CLIPPING_RATE = 0.002  # per block: 5 s
CLIPPING_SHARE = 0.002
NEVER_HEARD_BLOCKS = 300
GONE_SILENT_BLOCKS = 2000  # a microphone with its own gate is silent between sentences
IDENTICAL_BLOCKS = 50
UNHEARD_BLOCKS = 450  # of far-end speech
LOST_BLOCKS = 1200  # the same, once an echo was found: long double talk can hide it
DRIFT_RATE = 0.002
NOTABLE_DRIFT_PPM = 100
SWAPPED = Problem(
    "swapped-inputs",
    "The far end and the microphone seem to be swapped.",
    "Pass them the other way round.",
)


@dataclass
class Symptoms:
    blocks: int = 0
    silent_mic_blocks: int = 0  # in a row
    far_blocks: int = 0  # in which the far end was active
    unheard_blocks: int = 0  # the same, since its echo was last found
    identical_blocks: int = 0
    clipped_share: float = 0.0
    drift: float = 0.0  # smoothed


@step
def examine(
    state: Symptoms, mic: Floats, far: Floats, far_active: bool, heard: bool, drift: float
) -> None:
    sounding = clipped = different = np.int32(0)
    for i in range(len(mic)):
        sounding = np.int32(sounding + (abs(mic[i]) > f32(SILENT_PEAK)))
        clipped = np.int32(clipped + (abs(mic[i]) > FULL_SCALE))
    for i in range(0, len(mic), 16):
        different = np.int32(
            different + (abs(mic[i] - far[i, 0]) > f32(1e-4) + f32(1e-3) * abs(mic[i]))
        )
    state.blocks += 1
    state.silent_mic_blocks = 0 if sounding else state.silent_mic_blocks + 1
    state.far_blocks += far_active
    state.unheard_blocks = 0 if heard else state.unheard_blocks + far_active
    if different:
        state.identical_blocks = 0
    elif far_active:
        state.identical_blocks += 1
    state.clipped_share += CLIPPING_RATE * (clipped / len(mic) + 1e-12 - state.clipped_share)
    state.drift += DRIFT_RATE * (drift + 1e-12 - state.drift)


def input_problem(symptoms: Symptoms) -> Problem | None:
    """A fault of the inputs that makes any search for an echo pointless."""
    never_heard = symptoms.silent_mic_blocks == symptoms.blocks >= NEVER_HEARD_BLOCKS
    if never_heard or symptoms.silent_mic_blocks >= GONE_SILENT_BLOCKS:
        remedy = "Unmute it, allow this program to use it, or choose another input."
        return Problem("silent-microphone", "The microphone is silent.", remedy)
    if not symptoms.far_blocks and symptoms.blocks >= NEVER_HEARD_BLOCKS:
        cause = "The far end is silent, so there is no echo to cancel."
        return Problem("silent-far-end", cause, "Give it the audio that the loudspeaker plays.")
    if symptoms.identical_blocks >= IDENTICAL_BLOCKS:
        cause = "The far end and the microphone are identical."
        remedy = "Check that one is what was played and the other what the microphone heard."
        return Problem("identical-inputs", cause, remedy)
    return None


def echo_problem(offset: Offset | None, max_delay_ms: float) -> Problem | None:
    """Why no echo is being heard, given where a wide search found the far end in the microphone."""
    if offset is None:
        remedy = (
            "With a headset that is as it should be; otherwise check the devices and the volume."
        )
        return Problem(
            "no-echo", "No echo found: the microphone does not hear the far end.", remedy
        )
    if offset.swapped:
        return SWAPPED
    if offset.ms < 0:
        cause = f"The microphone is {-offset.ms:.0f} ms ahead of the far end."
        remedy = "Pass the far end before it is played, and check that the two are not swapped."
        return Problem("microphone-ahead", cause, remedy)
    if offset.ms > max_delay_ms:
        cause = f"The echo comes {offset.ms:.0f} ms late, past the {max_delay_ms:.0f} ms searched."
        remedy = "Pass the far end closer to when it is played, or raise max_delay_ms."
        return Problem("delay-too-long", cause, remedy)
    return None


def quality_problems(symptoms: Symptoms, dropouts: int, converged: bool) -> list[Problem]:
    """Faults that weaken cancellation without preventing it."""
    problems = []
    if symptoms.clipped_share > CLIPPING_SHARE:
        remedy = "Turn down the microphone's gain or the loudspeaker."
        problems.append(Problem("clipping", "The microphone is clipping.", remedy))
    if converged and abs(symptoms.drift) * 1e6 > NOTABLE_DRIFT_PPM:
        cause = (
            f"The loudspeaker's and microphone's clocks drift by {symptoms.drift * 1e6:+.0f} ppm."
        )
        problems.append(Problem("drift", cause, "It is corrected; one device for both avoids it."))
    if dropouts:
        cause = f"Audio dropped out {dropouts} time{'s' * (dropouts > 1)}."
        problems.append(Problem("dropouts", cause, "Close busy programs, or use larger buffers."))
    return problems
