"""The chip that a program is built for, as TIK's kernels ask about it."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import Any

from tiksim import command
from tiksim.tik.dtypes import dtype_named
from tiksim.tik.program import BuildError


class Chip:
    def __init__(self, description: Mapping[str, Any], target: str = "") -> None:
        """`description` is what `tiksim describe TARGET --json` prints."""
        self.name: str = description["name"]
        self.target = target or self.name
        if description["split"]:
            raise BuildError(f"Python TIK runs on the 310 and the 910a, and not on the {self.name}")
        self.cores: int = description["cube_cores"]
        self._figures = description["figures"]
        self._instructions = description["instructions"]
        # TIK knows two products. A chip file is the small one if it has that one's vector unit.
        self.is_mini = "vdiv" not in self._instructions

    def bytes_in(self, buffer: str) -> int:
        capacity, reserved = (
            self._figures.get(f"{of}.{buffer}_kib") for of in ("capacity", "reserved")
        )
        return int(1024 * (capacity["value"] - (reserved["value"] if reserved else 0)))

    def has(self, instruction: str, dtype: str) -> bool:
        return dtype_named(dtype).short in self._instructions.get(instruction, ())


@functools.cache
def load_chip(target: str) -> Chip:
    return Chip(command.describe(target), target)


class _Choice:
    by_user: Chip | None = None
    by_kernel = "910a"


def current() -> Chip:
    """Kernels name chips that tiksim lacks and yet fit those that it has, so the user's wins."""
    return _Choice.by_user or load_chip(_Choice.by_kernel)


@contextlib.contextmanager
def chosen(chip: Chip | None) -> Iterator[None]:
    before = _Choice.by_user, _Choice.by_kernel
    _Choice.by_user = chip or _Choice.by_user
    try:
        yield
    finally:
        _Choice.by_user, _Choice.by_kernel = before


def set_current_compile_soc_info(soc_version: str, *args: object, **kwargs: object) -> None:
    _Choice.by_kernel = "310" if soc_version.lower() == "ascend310" else "910a"


def get_soc_spec(key: str) -> int | str:
    chip = current()
    soc = "Ascend310" if chip.is_mini else "Ascend910"
    answers: dict[str, int | str] = {
        "SOC_VERSION": soc,
        "SHORT_SOC_VERSION": soc,
        "FULL_SOC_VERSION": soc if chip.is_mini else "Ascend910A",
        "AICORE_TYPE": "AiCore",
        "CORE_NUM": chip.cores,
        **{f"{b.upper()}_SIZE": chip.bytes_in(b) for b in ("ub", "l1", "l0a", "l0b", "l0c")},
    }
    if key not in answers:
        raise BuildError(f"get_soc_spec has no key '{key}'. Accepted: {', '.join(answers)}")
    return answers[key]


def get_bit_len(dtype: str) -> int:
    return 8 * dtype_named(dtype).size


def api_check_support(api: str, dtype: str = "float16") -> bool:
    """For "tik.vdiv" and the like. A call that takes any type, such as data_move, has every one."""
    name = api.rpartition(".")[2].replace("vec_dup", "vector_dup").replace("vec_", "v")
    return name in ("data_move", "tensor_mov") or current().has(name, dtype)


class Dprofile:
    def __init__(self, ai_core_arch: str = "v100", ai_core_version: str | None = None) -> None:
        if ai_core_version:
            _Choice.by_kernel = "310" if ai_core_version == "mini" else "910a"
        self._chip = current()

    def get_product_name(self) -> str:
        return "mini" if self._chip.is_mini else "cloud"

    def get_aicore_num(self) -> int:
        return self._chip.cores

    def get_unified_buffer_size(self) -> int:
        return self._chip.bytes_in("ub")

    def get_l1_buffer_size(self) -> int:
        return self._chip.bytes_in("l1")

    def get_l0a_buffer_size(self) -> int:
        return self._chip.bytes_in("l0a")

    def get_l0b_buffer_size(self) -> int:
        return self._chip.bytes_in("l0b")

    def get_l0c_buffer_size(self) -> int:
        return self._chip.bytes_in("l0c")
