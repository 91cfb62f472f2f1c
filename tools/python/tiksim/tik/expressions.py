"""Lazy scalar expressions.

An expression is C++ text that names its Scalars, so each use reads them afresh, as in TIK. It also
keeps itself as a sum of terms, by which `(i + 1) * 64 - i * 64` is known to be 64 at build time.
"""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable, Mapping
from typing import Any, Union

from tiksim.tik import platform
from tiksim.tik.dtypes import (
    BOOL,
    F16,
    F32,
    I32,
    I64,
    DType,
    dtype_named,
    literal,
    promoted,
    type_beside,
)
from tiksim.tik.program import BuildError, Variable

_ONE = ""  # The key of the constant term.


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_ON_INTEGERS: dict[str, Callable[[int, int], int]] = {
    "/": _quotient,
    "%": lambda a, b: a - b * _quotient(a, b),
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_KEEP_LEFT_TYPE = ("<<", ">>", "&", "|", "^")
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


def _is_value(other: object) -> bool:
    return isinstance(other, (Operand, numbers.Real))


def _operator(symbol: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def apply(self: Operand, other: Any) -> Any:
        if not _is_value(other):
            return NotImplemented
        left, right = (other, self) if reflected else (self, other)
        return _binary(symbol, left, right)

    return apply


class Operand:
    """Whatever takes part in scalar arithmetic: an expression, or one element of a tensor."""

    __array_ufunc__ = None  # So that a numpy integer on the left leaves the operator to us.

    def value(self) -> Expr:
        raise NotImplementedError

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __floordiv__, __rfloordiv__ = __truediv__, __rtruediv__
    __mod__, __rmod__ = _operator("%"), _operator("%", reflected=True)
    __lshift__, __rlshift__ = _operator("<<"), _operator("<<", reflected=True)
    __rshift__, __rrshift__ = _operator(">>"), _operator(">>", reflected=True)
    __and__, __rand__ = _operator("&"), _operator("&", reflected=True)
    __or__, __ror__ = _operator("|"), _operator("|", reflected=True)
    __xor__, __rxor__ = _operator("^"), _operator("^", reflected=True)
    __lt__, __le__, __gt__, __ge__ = map(_operator, _COMPARISONS[:4])

    def __eq__(self, other: object) -> Any:
        return _operator("==")(self, other)

    def __ne__(self, other: object) -> Any:
        return _operator("!=")(self, other)

    def __hash__(self) -> int:
        return id(self)


class Expr(Operand):
    def __init__(
        self,
        kind: DType,
        code: str,
        uses: frozenset[Variable] = frozenset(),
        terms: Mapping[str, int] | None = None,
    ) -> None:
        self.kind = kind
        self.code = code
        self.uses = uses
        self.terms = {code: 1} if terms is None else terms

    @property
    def dtype(self) -> str:
        return self.kind.name

    @property
    def constant(self) -> int | None:
        """The value of an integer or a condition that does not depend on the run."""
        return self.terms.get(_ONE, 0) if self.terms.keys() <= {_ONE} else None

    def value(self) -> Expr:
        return self

    def astype(self, dtype: str) -> Expr:
        return cast(self, dtype_named(dtype))

    def __neg__(self) -> Expr:
        if self.kind.is_unsigned:
            raise BuildError(
                f"cannot negate a {self.dtype}. Convert it first, with astype('int64')"
            )
        return _binary("*", self, -1)

    def __invert__(self) -> Expr:
        return _binary("^", self, 1 if self.kind == BOOL else self.kind.convert(-1))

    def __bool__(self) -> bool:
        return bool(
            self._known("Python's own if, and, or, not, min and max. Use if_scope, tik.all")
        )

    def __index__(self) -> int:
        return self._known("Python's own range and int. Use for_range, or keep it an expression")

    def _known(self, uses: str) -> int:
        if self.constant is None:
            raise BuildError(f"this value is known only on the device, too late for {uses}")
        return self.constant

    def __repr__(self) -> str:
        return f"<{self.dtype} {self.code}>"


Value = Union[Operand, float]


def constant(number: float, kind: DType) -> Expr:
    if kind.is_float:
        return Expr(kind, f"{kind.cpp}({literal(float(kind.convert(number)))})")
    whole = int(bool(number) if kind == BOOL else kind.convert(number))
    text = literal(whole)
    code = text if kind == I32 and whole >= 0 else f"{kind.cpp}({text})"
    return Expr(kind, code, terms={_ONE: whole})


def plain_number(value: Any) -> float:
    """Python's own int or float, also for those of numpy."""
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    raise BuildError(f"a number, a Scalar or an expression is needed here, not {value!r}")


def expression(value: Value, beside: DType = I32) -> Expr:
    if isinstance(value, Operand):
        return value.value()
    number = plain_number(value)
    return constant(number, type_beside(number, beside))


def cast(value: Value, kind: DType) -> Expr:
    if not isinstance(value, Operand):
        return constant(plain_number(value), kind)
    source = value.value()
    if source.kind == kind:
        return source
    if source.constant is not None:
        return constant(source.constant, kind)
    keeps_value = not kind.is_float and not source.kind.is_float and kind.size >= source.kind.size
    return Expr(
        kind, f"{kind.cpp}({source.code})", source.uses, source.terms if keeps_value else None
    )


def _pair(left: Value, right: Value) -> tuple[Expr, Expr]:
    if isinstance(left, Operand):
        a = left.value()
        return a, expression(right, a.kind)
    b = expression(right)
    return expression(left, b.kind), b


def _linear(symbol: str, a: Expr, b: Expr) -> dict[str, int] | None:
    """The terms of a sum, a difference or a multiple. Other results are terms of their own."""
    if symbol in ("+", "-"):
        sign = 1 if symbol == "+" else -1
        terms = {t: a.terms.get(t, 0) + sign * b.terms.get(t, 0) for t in {**a.terms, **b.terms}}
    elif symbol == "*" and b.constant is not None:
        terms = {term: factor * b.constant for term, factor in a.terms.items()}
    elif symbol == "*" and a.constant is not None:
        return _linear(symbol, b, a)
    else:
        return None
    return {term: factor for term, factor in terms.items() if factor}


def _binary(symbol: str, left: Value, right: Value) -> Expr:
    a, b = _pair(left, right)
    keeps_left = symbol in _KEEP_LEFT_TYPE and isinstance(left, Operand)
    kind = a.kind if keeps_left else promoted(a.kind, b.kind)
    if kind == BOOL and symbol not in _KEEP_LEFT_TYPE:
        kind = I32
    if kind.is_float or b.kind.is_float:
        _require_float_operator(symbol, kind)
    a, b = cast(a, kind), cast(b, kind)
    result = BOOL if symbol in _COMPARISONS else kind

    terms = None if kind.is_float else _linear(symbol, a, b)
    if terms is not None and terms.keys() <= {_ONE}:
        return constant(terms.get(_ONE, 0), result)
    if symbol in ("/", "%") and b.constant == 0:
        raise BuildError("this expression divides by zero")
    if a.constant is not None and b.constant is not None:
        return constant(_ON_INTEGERS[symbol](a.constant, b.constant), result)
    if (symbol, b.constant) in (("+", 0), ("-", 0), ("*", 1), ("/", 1)):
        return a
    if (symbol, a.constant) in (("+", 0), ("*", 1)):
        return b
    # C++ computes narrow types as int or float, so their results are narrowed again.
    narrowed = result.cpp if 0 < result.size < 4 else ""
    return Expr(result, f"{narrowed}({a.code} {symbol} {b.code})", a.uses | b.uses, terms)


def _require_float_operator(symbol: str, kind: DType) -> None:
    if symbol == "%" or symbol in _KEEP_LEFT_TYPE:
        raise BuildError(f"the operator {symbol} takes integers, and not floats")
    chip = platform.current()
    if symbol in _COMPARISONS and (kind == F16 or (kind == F32 and chip.is_mini)):
        raise BuildError(
            f"the scalar unit of the {chip.name} cannot compare {kind.name}. Compare on the vector "
            "unit, with vec_cmpv, or convert to an integer first"
        )


def function(name: str, *values: Value, kind: DType | None = None) -> Expr:
    """A function of the C++ library, on operands of one type."""
    operands = _pair(*values) if len(values) == 2 else [expression(value) for value in values]
    common = promoted(operands[0].kind, operands[-1].kind)
    result = kind or common
    code = ", ".join(cast(operand, F32 if common == F16 else common).code for operand in operands)
    uses = frozenset().union(*(operand.uses for operand in operands))
    return Expr(result, f"{result.cpp}({name}({code}))", uses)


def settled(value: Any) -> Any:
    """A Python int where the value is known at build time, and otherwise a 64-bit expression."""
    if not isinstance(value, Operand):
        number = plain_number(value)
        if number != int(number):
            raise BuildError(f"an integer is needed here, not {number}")
        return int(number)
    source = value.value()
    if source.kind.is_float:
        raise BuildError(f"an integer is needed here, not a {source.dtype}")
    return cast(source, I64) if source.constant is None else source.constant


def smaller(a: Any, b: Any) -> Any:
    return min(a, b) if isinstance(a, int) and isinstance(b, int) else function("std::min", a, b)


def larger(a: Any, b: Any) -> Any:
    return max(a, b) if isinstance(a, int) and isinstance(b, int) else function("std::max", a, b)


def _joined(symbol: str, neutral: bool, conditions: tuple[Value, ...]) -> Expr:
    parts = [cast(condition, BOOL) for condition in conditions]
    if any(part.constant == (not neutral) for part in parts):
        return constant(not neutral, BOOL)
    parts = [part for part in parts if part.constant is None]
    if not parts:
        return constant(neutral, BOOL)
    uses = frozenset().union(*(part.uses for part in parts))
    return Expr(BOOL, f"({symbol.join(part.code for part in parts)})", uses)


def all_of(*conditions: Value) -> Expr:
    return _joined(" && ", True, conditions)


def any_of(*conditions: Value) -> Expr:
    return _joined(" || ", False, conditions)


def negate(condition: Value) -> Expr:
    return ~cast(condition, BOOL)
