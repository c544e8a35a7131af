"""A dense layer with 8-bit weights and 16-bit inputs, which keeps the network in the cache."""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from aec.compiled import Floats, f32, pack, step, zeros

TILE = 64  # outputs whose sums stay in registers
LARGEST_INPUT = f32(8)
INPUT_STEPS = f32(2048)  # per unit: no sum of under 1000 inputs leaves 32 bits


@dataclass
class Dense:
    tiles: NDArray[np.int8]  # (outputs / TILE, inputs / 2, TILE, 2)
    scales: Floats  # per output
    biases: Floats
    inputs: NDArray[np.int16]
    sums: NDArray[np.int32]
    outputs: Floats


def make_dense(weights: NDArray[np.int8], scales: Floats, biases: Floats) -> Dense:
    outputs, inputs = weights.shape
    tiles = weights.reshape(-1, TILE, inputs // 2, 2).transpose(0, 2, 1, 3).copy()
    scratch = np.zeros(inputs, np.int16), np.zeros(outputs, np.int32), zeros(outputs)
    return pack(Dense(tiles, scales / INPUT_STEPS, biases, *scratch))


@step
def apply(layer: Dense, values: Floats) -> Floats:
    inputs, sums, outputs = layer.inputs, layer.sums, layer.outputs
    scales, biases = layer.scales, layer.biases
    for i in range(len(inputs)):
        value = min(max(values[i], -LARGEST_INPUT), LARGEST_INPUT)
        inputs[i] = np.int16(np.rint(value * INPUT_STEPS))
    for index in range(len(layer.tiles)):
        _multiply_tile(layer.tiles[index], inputs, sums[index * TILE :])
    for row in range(len(outputs)):
        outputs[row] = f32(sums[row]) * scales[row] + biases[row]
    return outputs


@intrinsic
def _multiply_tile(typing_context: Any, tile: Any, inputs: Any, sums: Any) -> Any:
    """sums[o] = the sum over j and h of tile[j, o, h] inputs[2 j + h].

    Spelt out in vectors, as LLVM then multiplies and adds each pair in one instruction. It does not
    find that in a plain loop, which takes three times as long.
    """
    byte, short, word = ir.IntType(8), ir.IntType(16), ir.IntType(32)
    products, totals = ir.VectorType(word, 2 * TILE), ir.VectorType(word, TILE)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        weights, values, result = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args, arguments, strict=True)
        )

        def vector_at(array: Any, kind: Any, index: Any) -> Any:
            return builder.gep(builder.bitcast(array.data, kind.as_pointer()), [index])

        def pick(vector: Any, lanes: list[int]) -> Any:
            return builder.shuffle_vector(vector, vector, ir.VectorType(word, len(lanes))(lanes))

        total = cgutils.alloca_once_value(builder, totals(None))
        with cgutils.for_range(builder, builder.extract_value(weights.shape, 0)) as loop:
            row = builder.load(
                vector_at(weights, ir.VectorType(byte, 2 * TILE), loop.index), align=1
            )
            pair = builder.load(vector_at(values, ir.VectorType(short, 2), loop.index), align=2)
            pairs = builder.sext(pick(pair, [0, 1] * TILE), products)
            product = builder.mul(builder.sext(row, products), pairs)
            even, odd = (pick(product, list(range(half, 2 * TILE, 2))) for half in (0, 1))
            builder.store(builder.add(builder.load(total), builder.add(even, odd)), total)
        builder.store(builder.load(total), vector_at(result, totals, word(0)), align=4)

    return numba.types.void(tile, inputs, sums), generate
