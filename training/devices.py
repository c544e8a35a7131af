"""Random devices for training scenes: the reasons why a linear filter leaves echo behind."""

import numpy as np

from aec.simulation.loudspeaker import Loudspeaker
from aec.simulation.microphone import Microphone
from aec.simulation.scene import Scene
from training.sounds import Dice

# How often each fault is present in a difficult device. Most have two or three.
FAULT_SHARES = {
    "compression": 0.35,
    "clipping": 0.15,
    "distortion": 0.4,
    "rattle": 0.2,
    "movement": 0.35,
    "wander": 0.15,
    "jitter": 0.08,
    "gain control": 0.25,
    "gate": 0.08,
    "noise suppression": 0.12,
    "echo suppression": 0.1,
    "fragments": 0.1,
    "half duplex": 0.05,
    "long reverberation": 0.15,
}
# A microphone with a canceller of its own leaves only fragments, and mostly has these too.
FRAGMENT_FAULT_SHARES = {"echo suppression": 0.85, "noise suppression": 0.5, "gain control": 0.5}
MILD_SHARE = 0.2  # these have just one, to fill the gap between difficult and linear devices


def draw_faults(dice: Dice) -> set[str]:
    faults = {name for name, share in FAULT_SHARES.items() if dice.chance(share)}
    if "fragments" in faults:
        return faults | {
            name for name, share in FRAGMENT_FAULT_SHARES.items() if dice.chance(share)
        }
    return faults if faults and not dice.chance(MILD_SHARE) else {dice.weighted(FAULT_SHARES)}


def draw_device(dice: Dice, faults: set[str], rate: int, seconds: float, band_hz: float) -> Scene:
    """A scene with everything set but its levels. With no faults, its echo path is linear."""
    delay_ms = dice.weighted(
        {dice.between(0, 12): 5, dice.log_between(10, 300): 80, dice.between(300, 1100): 15}
    )
    fragments = "fragments" in faults
    changes = dice.weighted({0: 74, 1: 20, 2: 6})
    return Scene(
        rate=rate,
        seed=int(dice.rng.integers(2**32)),
        room_changes_s=tuple(dice.between(2, seconds) for _ in range(changes)),
        movement=dice.log_between(0.05, 0.7) * ("movement" in faults or fragments),
        delay_ms=delay_ms,
        delay_jumps=_delay_jumps(dice, delay_ms, "jitter" in faults, seconds),
        wander_ms=(
            dice.log_between(1, 20)
            if fragments
            else dice.log_between(0.015, 0.8) * ("wander" in faults)
        ),
        drift_ppm=dice.sometimes(
            0.3 if faults else 0.1, dice.log_between(3, 300) * dice.weighted({-1: 1, 1: 1})
        ),
        volume_changes=_bursts(dice, seconds) if fragments else _volume_changes(dice, seconds),
        loudspeaker=_loudspeaker(dice, faults, band_hz),
        microphone=_microphone(dice, faults, seconds),
    )


def _delay_jumps(
    dice: Dice, delay_ms: float, jitter: bool, seconds: float
) -> tuple[tuple[float, float], ...]:
    if jitter:
        count = 1 + dice.rng.poisson(seconds / dice.between(1.5, 6))
        size_ms = dice.log_between(0.1, 12)
    else:
        count, size_ms = dice.weighted({0: 89, 1: 9, 2: 2}), dice.log_between(5, 200)
    times_s = np.sort(dice.rng.uniform(1, seconds, count))
    delays_ms = np.abs(delay_ms + np.cumsum(dice.rng.normal(0, size_ms, count))).clip(max=1150)
    return tuple(zip(times_s.tolist(), delays_ms.tolist(), strict=True))


def _volume_changes(dice: Dice, seconds: float) -> tuple[tuple[float, float], ...]:
    at_s = dice.between(1, seconds)
    low = dice.sometimes(0.4, dice.log_between(0.005, 0.1))
    match dice.weighted({"none": 83, "muted": 6, "starts muted": 2, "turned": 7, "glitches": 2}):
        case "muted":
            return (at_s, low), (at_s + dice.between(1, 8), 1)
        case "starts muted":
            return (0, low), (at_s, 1)
        case "turned":
            turns = range(dice.weighted({1: 2, 2: 1, 4: 1}))
            return tuple((dice.between(1, seconds), dice.log_between(0.2, 3)) for _ in turns)
        case "glitches":
            gaps = _gaps(dice, seconds)
            return tuple(change for start, end in gaps for change in ((start, 0), (end, 1)))
    return ()


def _bursts(dice: Dice, seconds: float) -> tuple[tuple[float, float], ...]:
    """A microphone's own canceller lets echo through at the start, and whenever it loses track."""
    low, count = dice.log_between(0.05, 0.8), dice.rng.poisson(seconds / 10)
    starts_s = [0, *(dice.between(3, seconds) for _ in range(count))]
    return tuple(
        change for at_s in starts_s for change in ((at_s, 1), (at_s + dice.between(0.3, 3), low))
    )


def _gaps(dice: Dice, seconds: float) -> list[tuple[float, float]]:
    starts_s = (dice.between(0, seconds) for _ in range(dice.rng.integers(1, 6)))
    return [(start_s, start_s + dice.log_between(0.02, 0.4)) for start_s in starts_s]


def _loudspeaker(dice: Dice, faults: set[str], band_hz: float) -> Loudspeaker:
    return Loudspeaker(
        low_hz=dice.sometimes(0.75, dice.log_between(120, 800), dice.between(0, 100)),
        high_hz=min(band_hz, dice.sometimes(0.35, dice.log_between(3500, 16000), np.inf)),
        resonance_db=dice.between(0, 7),
        compression_ratio=dice.log_between(1.3, 8) if "compression" in faults else 1,
        compression_bands=dice.weighted({1: 3, 2: 1, 3: 1, 5: 1}),
        release_db_per_s=dice.log_between(10, 200),
        clip_db=dice.between(-1, 11) if "clipping" in faults else None,
        distortion=dice.log_between(0.1, 1.5) * ("distortion" in faults),
        rattle_db=dice.between(-32, -8) if "rattle" in faults else None,
    )


def _microphone(dice: Dice, faults: set[str], seconds: float) -> Microphone:
    # Many microphones deliver zeros while they start.
    mutes = dice.sometimes(0.25, [(0.0, dice.log_between(0.02, 0.5))], [])
    mutes += dice.sometimes(0.02, _gaps(dice, seconds), [])
    muted_s = dice.between(1, seconds)
    mutes += dice.sometimes(0.02, [(muted_s, muted_s + dice.between(1, 6))], [])
    return Microphone(
        echo_suppression_db=dice.between(10, 45) * ("echo suppression" in faults),
        half_duplex_db=dice.between(8, 35) * ("half duplex" in faults),
        noise_suppression_db=dice.between(8, 30) * ("noise suppression" in faults),
        gain_control_db=dice.between(5, 24) * ("gain control" in faults),
        gain_recovery_db_per_s=dice.log_between(2, 40),
        gate_db=dice.between(-28, -8) if "gate" in faults else None,
        gate_depth_db=dice.between(12, 80),
        mutes=tuple(mutes),
        clip_level=dice.sometimes(0.1, dice.between(0.3, 1), 1),
    )
