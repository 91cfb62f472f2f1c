"""TIK's element types, and how its scalar arithmetic mixes them."""

from __future__ import annotations

import math
import struct
from typing import NamedTuple

from tiksim.tik.program import BuildError


class DType(NamedTuple):
    name: str  # TIK's
    short: str  # tiksim's
    cpp: str
    size: int

    @property
    def is_float(self) -> bool:
        return self.short[0] == "f"

    @property
    def is_unsigned(self) -> bool:
        return self.short[0] == "u"

    def convert(self, value: float) -> float:
        """`value` as this type holds it. Integers wrap."""
        if self.is_float:
            form = "e" if self.size == 2 else "f"
            try:
                return float(struct.unpack(form, struct.pack(form, value))[0])
            except OverflowError:
                return math.copysign(math.inf, value)
        span = 1 << 8 * self.size
        lowest = 0 if self.is_unsigned else -span // 2
        return (int(value) - lowest) % span + lowest


DTYPES = {
    "float16": DType("float16", "f16", "half", 2),
    "float32": DType("float32", "f32", "float", 4),
    **{
        f"{u}int{bits}": DType(f"{u}int{bits}", f"{u or 'i'}{bits}", f"{u}int{bits}_t", bits // 8)
        for u in ("", "u")
        for bits in (8, 16, 32, 64)
    },
}
F16, F32, I32, I64, U64 = (DTYPES[n] for n in ("float16", "float32", "int32", "int64", "uint64"))
BOOL = DType("bool", "u1", "bool", 0)


def dtype_named(name: object) -> DType:
    if (dtype := DTYPES.get(str(name).lower())) is None:
        raise BuildError(f"there is no dtype '{name}' on this chip. Accepted: {', '.join(DTYPES)}")
    return dtype


def promoted(a: DType, b: DType) -> DType:
    """Float goes before integer, then the wider, then unsigned before signed."""
    return max(a, b, key=lambda dtype: (dtype.is_float, dtype.size, dtype.is_unsigned))


def type_beside(number: float, other: DType) -> DType:
    """The type that a Python number takes beside an operand of type `other`."""
    if other.is_float:
        return other
    if isinstance(number, float):
        return F32
    fitting = (
        dtype for dtype in (other, I32, I64) if dtype.size and dtype.convert(number) == number
    )
    return next(fitting, U64)


def literal(number: float) -> str:
    if isinstance(number, int):
        if not -(2**63) <= number < 2**64:
            raise BuildError(f"{number} does not fit in 64 bits")
        return "INT64_MIN" if number == -(2**63) else f"{number:d}{'U' * (number >= 2**63)}"
    return {"inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}.get(repr(number), repr(number))
