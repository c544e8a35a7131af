"""Rebuilds the suppressor's weights: python -m training DATA WORK. See docs/suppressor.md."""

from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer

from aec.audio.outputs import whole_file
from training.corpus import load_corpus
from training.examples import write_examples
from training.fit import fit
from training.model import Model
from training.voices import write_voices


def main(
    data: Annotated[Path, typer.Argument(help="Holds speech, speech48, noise, music and rooms.")],
    work: Annotated[Path, typer.Argument(help="For voices, scenes and the result, weights.npz.")],
    scenes: int = 6000,
    steps: int = 24000,
    seed: int = 0,
) -> None:
    """Train from nothing. Voices and scenes that are already in WORK are used again."""
    torch.set_num_threads(1)  # the same sums in the same order on every run
    torch.set_flush_denormal(True)
    torch.set_float32_matmul_precision("medium")  # a quarter faster, on processors with bfloat16
    torch.manual_seed(seed)
    if not (work / "voices").exists():
        write_voices(work / "voices", seed)
    corpus = load_corpus(data, work / "voices", work / "decoded")
    examples = write_examples(corpus, work / "scenes", scenes, seed)
    model = Model()
    for step, costs in fit(model, examples, steps, seed):
        print(f"step {step}:", ", ".join(f"{name} {cost:.5f}" for name, cost in costs.items()))
        with whole_file(work / "weights.npz") as partial, partial.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **model.export())


if __name__ == "__main__":
    typer.run(main)
