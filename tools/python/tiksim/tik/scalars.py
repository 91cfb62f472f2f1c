"""Registers of the scalar unit. Only `set_as` stores: `s += 1` just rebinds the Python name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tiksim.tik.dtypes import DType
from tiksim.tik.expressions import Expr, Value, cast, settled
from tiksim.tik.program import Program, Variable


def code_of(program: Program, value: Expr) -> str:
    """The text of an expression, for a statement in the present scope."""
    program.use(value.uses)
    return value.code


def index_code(program: Program, value: Any) -> str:
    index = settled(value)
    return str(index) if isinstance(index, int) else code_of(program, index)


def snapshot(program: Program, value: Expr, name: str) -> Expr:
    """The value as it is now, whatever becomes of its Scalars."""
    variable = program.variable("value", name)
    code = code_of(program, value)
    program.emit(f"const {value.kind.cpp} {variable.identifier} = {code};", only_declares=True)
    return Expr(value.kind, variable.identifier, frozenset([variable]))


class Scalar(Expr):
    def __init__(self, program: Program, kind: DType, code: str, uses: frozenset[Variable]) -> None:
        super().__init__(kind, code, uses)
        self._program = program

    @staticmethod
    def declare(program: Program, kind: DType, name: str, value: Value | None) -> Scalar:
        first = code_of(program, cast(0 if value is None else value, kind))
        variable = program.variable("Scalar", name)
        program.emit(f"{kind.cpp} {variable.identifier} = {first};", only_declares=True)
        return Scalar(program, kind, variable.identifier, frozenset([variable]))

    def set_as(self, value: Value) -> None:
        source = code_of(self._program, cast(value, self.kind))
        self._program.emit(f"{code_of(self._program, self)} = {source};")


class InputScalar(Expr):
    """An argument of the launch, which `-p NAME=VALUE` gives."""

    def __init__(self, program: Program, kind: DType, name: str) -> None:
        self.name = name
        self.variable = program.variable("InputScalar", name, on_host=True)
        super().__init__(kind, self.variable.identifier, frozenset([self.variable]))


class ScalarArray:
    def __init__(
        self,
        program: Program,
        kind: DType,
        length: int,
        name: str,
        values: Value | Sequence[Value] | None,
    ) -> None:
        each = (
            values if isinstance(values, Sequence) else [0 if values is None else values] * length
        )
        first = ", ".join(code_of(program, cast(value, kind)) for value in each)
        self._program, self._kind, self.length = program, kind, length
        self._variable = program.variable("ScalarArray", name)
        program.emit(f"std::array<{kind.cpp}, {length}> {self._variable.identifier}{{{first}}};")

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Value) -> Scalar:
        at = settled(index)
        if isinstance(at, int) and not 0 <= at < self.length:
            raise IndexError(f"{self._variable.title} has {self.length} Scalars, and no [{at}]")
        code = f"{self._variable.identifier}.at({index_code(self._program, at)})"
        uses = {self._variable, *(() if isinstance(at, int) else at.uses)}
        return Scalar(self._program, self._kind, code, frozenset(uses))

    def __setitem__(self, index: Value, value: Value) -> None:
        self[index].set_as(value)

    def set_as(self, value: Value) -> None:
        for i in range(self.length):
            self[i].set_as(value)
