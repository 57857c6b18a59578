"""A numba type for sixteen numbers that are operated on at once.

The compiler does not vectorise a sort or a running count by itself. With `Lanes`, a kernel is
written for one column and runs on sixteen, in whatever vector instructions the machine has.
Lanes take + − * / & | ^ << >>, comparisons, `min` and `max`, with other lanes or with a scalar.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 16
intrinsic: Any = extending.intrinsic  # its own annotation counts the typing context as an argument


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _spread(context: Any, builder: Any, value: Any, kind: Any, dtype: Any) -> Any:
    """Lanes as they are, or a scalar as `dtype` in every lane."""
    if isinstance(kind, Lanes):
        return value
    empty = context.get_value_type(Lanes(dtype))(ir.Undefined)
    first = builder.insert_element(
        empty, context.cast(builder, value, kind, dtype), cgutils.int32_t(0)
    )
    return builder.shuffle_vector(first, empty, ir.VectorType(cgutils.int32_t, WIDTH)(None))


def _row(context: Any, builder: Any, kind: Any, strip: Any, row: Any) -> Any:
    """The address of a row of a contiguous array that is WIDTH wide."""
    data = context.make_array(kind)(context, builder, strip).data
    rows = builder.bitcast(data, context.get_value_type(Lanes(kind.dtype)).as_pointer())
    return builder.gep(rows, [row], inbounds=True)


@intrinsic
def load(_: Any, strip: Any, row: Any) -> Any:
    """strip[row]"""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row(context, builder, strip, *values), align=1)

    return (Lanes(strip.dtype)(strip, types.intp), build) if strip.layout == "C" else None


@intrinsic
def store(_: Any, strip: Any, row: Any, lanes: Any) -> Any:
    """strip[row] = lanes"""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row(context, builder, strip, *values[:2]), align=1)

    signature = types.void(strip, types.intp, Lanes(strip.dtype))
    return (signature, build) if strip.layout == "C" else None


@intrinsic
def load_at(_: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column : column + WIDTH], which must be adjacent in memory."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        made = context.make_array(array)(context, builder, values[0])
        start = cgutils.get_item_pointer(context, builder, array, made, values[1:])
        lanes = context.get_value_type(signature.return_type)
        return builder.load(builder.bitcast(start, lanes.as_pointer()), align=1)

    return Lanes(array.dtype)(array, types.intp, types.intp), build


@intrinsic
def filled(_: Any, scalar: Any) -> Any:
    """The scalar in every lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(context, builder, values[0], scalar, scalar)

    return Lanes(scalar)(scalar), build


def _conversion(dtype: Any) -> Any:
    @intrinsic
    def convert(_: Any, lanes: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            if isinstance(lanes.dtype, types.Float):
                instruction = builder.fpext
            elif isinstance(dtype, types.Float):
                instruction = builder.sitofp if lanes.dtype.signed else builder.uitofp
            else:
                instruction = builder.sext if dtype > lanes.dtype else builder.trunc
            return instruction(values[0], context.get_value_type(signature.return_type))

        return Lanes(dtype)(lanes), build

    return convert


as_float, as_int32, as_int64 = map(_conversion, (types.float64, types.int32, types.int64))


@intrinsic
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    dtype = _dtype(chosen, other) or chosen

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(
            values[0],
            _spread(context, builder, values[1], chosen, dtype),
            _spread(context, builder, values[2], other, dtype),
        )

    return Lanes(dtype)(mask, chosen, other), build


def _dtype(*kinds: Any) -> Any:
    """The element type that the lanes among these share, if any."""
    dtypes = {kind.dtype for kind in kinds if isinstance(kind, Lanes)}
    return dtypes.pop() if len(dtypes) == 1 else None


def _define(function: Callable, instruction: Callable, result: Any = None) -> None:
    """Teach numba function(a, b), as instruction(builder, a, b, whether they are floats)."""

    @type_callable(function)
    def infer(_: Any) -> Callable:
        return lambda a, b: Lanes(result or _dtype(a, b)) if _dtype(a, b) else None

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        dtype = _dtype(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        a, b = (_spread(context, builder, value, kind, dtype) for value, kind in pairs)
        return instruction(builder, a, b, isinstance(dtype, types.Float))

    for pair in [(Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)]:
        lower_builtin(function, *pair)(build)


def _arithmetic(on_integers: str, on_floats: str = "") -> Callable:
    return lambda builder, a, b, real: getattr(builder, on_floats if real else on_integers)(a, b)


def _comparison(sign: str) -> Callable:
    return lambda builder, a, b, real: (builder.fcmp_ordered if real else builder.icmp_signed)(
        sign, a, b
    )


def _extreme(sign: str) -> Callable:
    return lambda builder, a, b, real: builder.select(_comparison(sign)(builder, a, b, real), a, b)


for _name, _instructions in {
    "add": ("add", "fadd"),
    "sub": ("sub", "fsub"),
    "mul": ("mul", "fmul"),
    "truediv": ("", "fdiv"),
    "and": ("and_",),
    "or": ("or_",),
    "xor": ("xor",),
    "lshift": ("shl",),
    "rshift": ("ashr",),
}.items():
    for _form in (f"__{_name}__", f"__i{_name}__"):
        _define(getattr(operator, _form), _arithmetic(*_instructions))
for _name, _sign in {"eq": "==", "ne": "!=", "lt": "<", "gt": ">"}.items():
    _define(getattr(operator, _name), _comparison(_sign), types.boolean)
_define(min, _extreme("<"))
_define(max, _extreme(">"))
