"""Extra caution for the far end's first words, when the network has the least to go on."""

from dataclasses import dataclass

from aec.compiled import f32, step

CAUTION = 3.0  # taken off every logit
LEAST_FAR_POWER = 3e-5  # -45 dBFS: under this it is a line's hiss
LOUDER = 10.0  # than all before: the far end has only now begun
WAITING_FRAMES = 200  # for an echo that may be 1.2 s late
LEARNING_FRAMES = 35  # once it is found
FADING_FRAMES = 30


@dataclass
class Opening:
    far_power: float = LEAST_FAR_POWER / LOUDER  # when the wait began
    frames_left: int = 0


@step
def caution(state: Opening, far_power: float, echo_found: bool) -> float:
    if not echo_found and far_power > LOUDER * state.far_power:
        state.far_power, state.frames_left = far_power, WAITING_FRAMES
    longest = LEARNING_FRAMES if echo_found else WAITING_FRAMES
    state.frames_left = min(max(state.frames_left - 1, 0), longest)
    return f32(CAUTION * min(state.frames_left / FADING_FRAMES, 1))
