"""How one instruction of TIK becomes one call of the DSL."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Union

from tiksim.tik.control import Control
from tiksim.tik.dtypes import BOOL, U64, literal
from tiksim.tik.expressions import Operand, Value, cast, plain_number
from tiksim.tik.program import BuildError
from tiksim.tik.scalars import code_of, index_code
from tiksim.tik.tensors import BUFFERS, Tensor

Mask = Union[Value, Sequence[Value]]


def require_default(call: str, **arguments: object) -> None:
    """For the options of an instruction that tiksim does not model."""
    for name, value in arguments.items():
        if isinstance(value, Operand) or value not in (None, 0, "normal"):
            raise BuildError(f"{call}: tiksim does not provide {name}={value!r}")


class Calls(Control):
    def _call(self, name: str, *operands: str, **fields: Any) -> None:
        """A field is C++ text, an integer of any kind, or None to leave it out."""
        texts = [
            f".{key} = {value if isinstance(value, str) else index_code(self.program, value)}"
            for key, value in fields.items()
            if value is not None
        ]
        arguments = [*operands, f"{{{', '.join(texts)}}}"] if fields else operands
        self.program.emit(f"core.{name}({', '.join(arguments)});")

    def _src(self, role: str, tensor: Tensor, scope: str = "", written: bool = False) -> str:
        if not isinstance(tensor, Tensor):
            raise BuildError(f"{role} must be a tensor, not {tensor!r}")
        if tensor.storage.program is not self.program:
            raise BuildError(f"{role} is '{tensor.name}', which belongs to another Tik instance")
        if scope and tensor.scope != scope:
            raise BuildError(
                f"{role} must be in {BUFFERS[scope]}, but '{tensor.name}' is in "
                f"{BUFFERS[tensor.scope]}"
            )
        return tensor.address(written)

    def _dst(self, tensor: Tensor, scope: str = "") -> str:
        return self._src("dst", tensor, scope, written=True)

    def _number(self, value: Value) -> str:
        if isinstance(value, Operand):
            return code_of(self.program, value.value())
        return literal(plain_number(value))

    def _scale(self, value: Value | None) -> str | None:
        return None if value is None else f"double({self._number(value)})"

    def _truth(self, value: Value) -> str:
        return code_of(self.program, cast(value, BOOL))

    def _mask(self, mask: Mask) -> str:
        if not isinstance(mask, Sequence):
            return index_code(self.program, mask)
        if len(mask) != 2:
            raise BuildError(f"a mask is a count of lanes or [high, low], not {len(mask)} words")
        return f"Mask({', '.join(code_of(self.program, cast(word, U64)) for word in mask)})"
