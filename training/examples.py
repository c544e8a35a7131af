"""Scenes as the network meets them: passed through the product's linear stage and feature code."""

from pathlib import Path

import numpy as np
from rich.progress import track

from aec.alignment.delay import Tracker
from aec.audio.outputs import whole_file
from aec.chain import Chain
from aec.compiled import Floats, bind, kernel, zeros
from aec.settings import Settings
from aec.simulation.scene import Take
from aec.simulation.signals import active_dbfs
from aec.suppressor.bands import BANDS, analyse, overlap
from aec.suppressor.features import FEATURES, Features, extract, make_features
from training.corpus import Corpus
from training.scenes import draw_take
from training.sounds import Dice

SECONDS_SHARES = {12: 450, 20: 480, 40: 60, 120: 9, 600: 1}
CANCELLER_SHARES = {"mcc-newton": 92, "density": 5, "nlms": 3}
PARTS = 3  # voice, noise and residual echo
LEAST_POWER = 1e-14
QUIETEST_VOICE_DB = -24  # against the microphone: a fainter voice no longer sets the scale
UNHEARD_VOICE_DB = -4  # where nobody speaks, how loud a voice would be


@kernel
def _observe(
    features: Features,
    tracker: Tracker,
    error: Floats,
    estimate: Floats,
    far: Floats,
    parts: Floats,
    frames: Floats,
    spectrum: Floats,
    powers: Floats,
) -> bool:
    awake = extract(features, tracker, error, estimate, far)
    for i in range(len(error)):
        parts[2, i] = error[i] - parts[0, i] - parts[1, i]
    for part in range(PARTS):
        analyse(features.bands, frames[part], parts[part], spectrum)
        overlap(features.bands, spectrum, spectrum, powers[part])
    return awake


def make_example(rate: int, take: Take, canceller: str) -> np.ndarray:
    """A row per frame: its features, then the log band powers of the PARTS, relative to a voice."""
    block = rate // 100
    mic, far, parts, powers = (
        zeros(block),
        zeros(block, 1),
        zeros(PARTS, block),
        zeros(PARTS, BANDS),
    )
    settings = Settings(canceller=canceller, suppress=False)
    chain = Chain(rate, settings, mic, far)
    values, state = make_features(block, settings)
    signals = chain.aligner.tracker, chain.linear, chain.aligner.estimate, chain.aligner.aligned
    scratch = zeros(PARTS, 2 * block), zeros(2, block + 1)
    observe = bind(_observe, state, *signals, parts, *scratch, powers)
    blocks = [x.reshape(-1, block) for x in (take.mic, take.far, take.voice, take.noise)]
    rows, count = zeros(len(blocks[0]), FEATURES + PARTS * BANDS), 0
    for heard in zip(*blocks, strict=True):
        mic[:], far[:, 0], parts[0], parts[1] = heard
        chain.run()
        if observe():
            rows[count, :FEATURES], rows[count, FEATURES:] = values, powers.ravel()
            count += 1
    rows = rows[:count]
    rows[:, FEATURES:] = np.log(rows[:, FEATURES:] / _voice_power(rate, take) + LEAST_POWER)
    return rows.astype(np.float16)


def _voice_power(rate: int, take: Take) -> float:
    mic_dbfs = max(active_dbfs(take.mic, rate), -70)
    voice_dbfs = active_dbfs(take.voice, rate) if take.voice.any() else mic_dbfs + UNHEARD_VOICE_DB
    return 10 ** (max(voice_dbfs, mic_dbfs + QUIETEST_VOICE_DB) / 10)


def write_examples(corpus: Corpus, folder: Path, count: int, seed: int) -> list[Path]:
    """Fill `folder` with `count` scenes, keeping those that are already there."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{seed}-{index}.npy" for index in range(count)]
    for index, path in track(list(enumerate(paths)), "Scenes"):
        if not path.exists():
            dice = Dice(np.random.default_rng([seed, index]))
            rate, take = draw_take(corpus, dice.rng, dice.weighted(SECONDS_SHARES))
            with whole_file(path) as partial, partial.open("wb") as file:
                np.save(file, make_example(rate, take, dice.weighted(CANCELLER_SHARES)))
    return paths
