"""How this project uses numba: kernels, their steps, and the state that they keep."""

import contextlib
import functools
import hashlib
import logging
import math
import sys
from collections import namedtuple
from collections.abc import Callable
from inspect import ismodule
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.experimental import structref
from numba.extending import intrinsic, is_jitted
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Function = TypeVar("Function", bound=Callable[..., Any])
State = TypeVar("State")

# Numba reads a bare literal as float64, which would halve the width of a vectorised loop.
f32 = cast(Callable[[Any], float], np.float32)
TINY = f32(1e-20)  # keeps divisions finite and decaying sums clear of slow denormals
LINE_FLOATS = 16

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"arcp", "contract", "nsz", "reassoc"},  # all but ignoring NaN and infinity
    "no_cfunc_wrapper": True,
}


def zeros(*shape: int) -> Floats:
    """An array that starts on a cache line, as vector loops run faster there."""
    count = math.prod(shape)
    room = np.zeros(count + LINE_FLOATS, np.float32)
    start = -room.ctypes.data // room.itemsize % LINE_FLOATS
    return room[start : start + count].reshape(shape)


def padded(count: int) -> int:
    """The next length that keeps every row of an array on a cache line."""
    return -(-count // LINE_FLOATS) * LINE_FLOATS


def step(function: Function) -> Function:
    """Compile a function that only kernels call.

    It is always inlined. Otherwise a kernel that was just compiled and one loaded from the cache
    round differently, and a recording would not replay exactly.
    """
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk.

    It keeps the GIL: a block's kernels take microseconds, and winning the GIL back from a busy
    thread after each would take milliseconds.
    """
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no writable folder: compile in every run
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def bind(function: Callable[..., Any], *arguments: object) -> Callable[[], Any]:
    """Compile a kernel now for these arguments, and return a call that skips type dispatch."""
    signature = tuple(numba.typeof(argument) for argument in arguments)
    return functools.partial(cast(Any, function).compile(signature), *arguments)


def pack(state: State) -> State:
    """Turn a dataclass into state that kernels change in place.

    Its arrays stay shared with Python. Its numbers are copied: read them back with `unpack`.
    """
    fields = vars(state)
    kind = _StateType([(name, numba.typeof(value)) for name, value in fields.items()])
    packed = _pack(kind, tuple(fields.values()))
    packed.fields = dict(fields)  # kernels only borrow the arrays, and count no references
    packed.numbers = _numbers_tuple(kind)
    packed.read = bind(_unpack, packed)
    return cast(State, packed)


def unpack(state: State) -> State:
    """The numbers in packed state as they are now, under their field names."""
    packed = cast(Any, state)
    return cast(State, packed.numbers._make(packed.read()))


class _Cache(FunctionCache):
    """Numba's cache watches one file; this one also watches the files of the steps it calls."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return (*super()._index_key(sig, codegen), _sources_digest(self._py_func.__module__))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        found = super().load_overload(sig, target_context)
        if found is None:
            _announce_compilation()
        return found


@functools.cache
def _sources_digest(module_name: str) -> str:
    module = sys.modules[module_name]
    used = vars(module).values()
    called = {value.__module__ for value in used if is_jitted(value)}
    called |= {value.__name__ for value in used if ismodule(value) and _is_ours(value.__name__)}
    digest = hashlib.sha256(Path(module.__file__ or __file__).read_bytes())
    for name in sorted(called - {module_name}):
        digest.update(_sources_digest(name).encode())
    return digest.hexdigest()


def _is_ours(module_name: str) -> bool:
    return module_name.startswith("aec.")


@functools.cache
def _announce_compilation() -> None:
    logging.getLogger("aec").info("compiling for this machine; later runs start at once")


@structref.register
class _StateType(numba.types.StructRef):
    def __init__(self, fields: Any) -> None:
        super().__init__(fields)
        # The default name lists every field, and ends up in each compiled symbol.
        self.name = "State" + hashlib.sha256(str(self).encode()).hexdigest()[:12]


class _Packed(structref.StructRefProxy):
    pass


structref.define_boxing(_StateType, _Packed)


@functools.cache
def _numbers_tuple(kind: _StateType) -> Any:
    return namedtuple("Numbers", _number_fields(kind))


def _number_fields(kind: _StateType) -> list[str]:
    numbers = (numba.types.Number, numba.types.Boolean)
    return [name for name, field in kind.field_dict.items() if isinstance(field, numbers)]


@intrinsic
def _store_fields(typing_context: Any, state: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = structref._Utils(context, builder, state).get_data_struct(arguments[0])
        for index, (name, kind) in enumerate(state.field_dict.items()):
            value = builder.extract_value(arguments[1], index)
            if isinstance(kind, numba.types.Array):
                array = context.make_array(kind)(context, builder, value)
                array.meminfo = array.meminfo.type(None)
                value = array._getvalue()
            context.nrt.incref(builder, kind, value)
            setattr(data, name, value)

    return numba.types.void(state, values), generate


@intrinsic
def _load_numbers(typing_context: Any, state: Any) -> Any:
    names = _number_fields(state)
    result = numba.types.Tuple([state.field_dict[name] for name in names])

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = structref._Utils(context, builder, state).get_data_struct(arguments[0])
        return context.make_tuple(builder, result, [getattr(data, name) for name in names])

    return result(state), generate


# Numba's own structref constructors and getters are compiled afresh in every process.
@kernel
def _pack(kind: Any, values: Any) -> Any:
    state = structref.new(kind)
    _store_fields(state, values)
    return state


@kernel
def _unpack(state: Any) -> Any:
    return _load_numbers(state)
