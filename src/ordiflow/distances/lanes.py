"""A row of WIDTH numbers that compiled code keeps in the processor's vector registers.

Left to itself, numba reads and writes an array at every step. Each function here says in NumPy what it
means, and is compiled to the instructions above it, which LLVM fits to whatever processor it finds.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import lower_builtin, models, register_model, type_callable

from ordiflow.distances.tiles import WIDTH
from ordiflow.model.table import Floats
from ordiflow.parallel import Function

_VECTOR, _INT = ir.VectorType(ir.DoubleType(), WIDTH), ir.IntType(32)


class _Lanes(types.Type):  # type: ignore[misc]
    """numba's name for such a row."""


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _compiled_as(result: Any, emit: Callable[..., Any]) -> Callable[[Function], Function]:
    """`emit` is given LLVM's builder and the arguments; of an array, the address of its first number."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        emitted = emit(builder, *given)
        return context.get_dummy_value() if result is types.none else emitted

    def register(function: Function) -> Function:
        type_callable(function)(lambda _: lambda first, second, third=None: result)
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return register


def _row(builder: Any, array: Any, row: Any) -> Any:
    return builder.bitcast(builder.gep(array, [builder.mul(row, row.type(WIDTH))]), _VECTOR.as_pointer())


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, WIDTH)(None))


def _add_least(builder: Any, sums: Any, lanes: Any, value: Any) -> Any:
    value = _repeated(builder, value)
    return builder.fadd(sums, builder.select(builder.fcmp_ordered("<", value, lanes), value, lanes))


def _add_product(builder: Any, sums: Any, lanes: Any, value: Any) -> Any:
    fused = ["contract"]
    return builder.fadd(sums, builder.fmul(lanes, _repeated(builder, value), flags=fused), flags=fused)


def _prefetch(builder: Any, array: Any, at: Any) -> None:
    address = builder.bitcast(builder.gep(array, [at]), ir.IntType(8).as_pointer())
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    # To be read, into the nearest cache, as data.
    builder.call(
        get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *map(_INT, (0, 3, 1))]
    )


@_compiled_as(_LANES, lambda builder, array, row: builder.load(_row(builder, array, row), align=8))
def load(array: Floats, row: int) -> Floats:
    """The array must be contiguous, and WIDTH wide."""
    return np.array(array[row])


@_compiled_as(
    types.none, lambda builder, array, row, lanes: builder.store(lanes, _row(builder, array, row), 8)
)
def store(array: Floats, row: int, lanes: Floats) -> None:
    array[row] = lanes


@_compiled_as(_LANES, _add_least)
def add_least(sums: Floats, lanes: Floats, value: float) -> Floats:
    return sums + np.minimum(lanes, value)


@_compiled_as(_LANES, _add_product)
def add_product(sums: Floats, lanes: Floats, value: float) -> Floats:
    return sums + lanes * value


@_compiled_as(types.none, _prefetch)
def prefetch(array: Any, at: int) -> None:
    """Have `array[at]` brought into the cache. It is never read, so it may lie past the end."""
