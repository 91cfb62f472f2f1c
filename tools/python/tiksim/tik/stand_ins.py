"""The modules of the vendor's toolkit that TIK kernels import, for as long as they are wanted."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from tiksim.tik import platform
from tiksim.tik.program import BuildError

_ROOTS = ("te", "tbe", "topi", "mindspore", "acl")
_CUSTOM_OPS = "mindspore.ops._op_impl._custom_op"


class _Anything:
    """An operator's registration, which describes it to a framework and changes no value."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        pass

    def __getattr__(self, name: str) -> _Anything:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *args: object, **kwargs: object) -> _Anything:
        return self


def _decorator(*args: object, **kwargs: object) -> Callable[[Any], Any]:
    return lambda function: function


def _accept(*args: object, **kwargs: object) -> None:
    """The toolkit's checks of an operator's arguments. tiksim checks what the kernel does."""


def _check_name(name: str) -> Any:
    """Every check of `para_check` and `util`, and the constants that name what to check."""
    if name.isupper():
        return name
    if name in ("check_op_params", "check_input_type"):
        return _decorator
    if name.startswith("check_"):
        return _accept
    raise AttributeError(f"tiksim's stand-in for the toolkit has no {name}")


def _tvm_name(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    raise BuildError(f"{name} belongs to TBE's DSL, which tiksim does not run. It runs TIK")


def _contents() -> dict[str, dict[str, Any]]:
    """Each module's names. A `__getattr__` serves those that are not listed."""
    sizes = [f"{buffer}_SIZE" for buffer in ("UB", "L1", "L0A", "L0B", "L0C")]
    keys = ["CORE_NUM", "SOC_VERSION", "SHORT_SOC_VERSION", "FULL_SOC_VERSION", "AICORE_TYPE"]
    tik = sys.modules[__package__]
    chip: dict[str, Any] = {
        **{key: key for key in keys + sizes},
        **{name: value for name, value in vars(tik).items() if name.startswith("scope_")},
        **{"BLOCK_IN": 16, "BLOCK_OUT": 16, "BLOCK_REDUCE": 16, "BLOCK_VECTOR": 1},
        **{"BLOCK_REDUCE_INT8": 32, "ASCEND_310": "Ascend310", "ASCEND_910": "Ascend910"},
        "get_soc_spec": platform.get_soc_spec,
        "get_bit_len": platform.get_bit_len,
        "api_check_support": platform.api_check_support,
        "set_current_compile_soc_info": platform.set_current_compile_soc_info,
        "te_set_version": platform.set_current_compile_soc_info,
    }
    chip_modules = ["te.platform", "tbe.common.platform", "tbe.common.platform.platform_info"]
    chip_modules += [f"te.platform.{part}" for part in ("cce_conf", "cce_params", "cce_intrin")]
    checks = {"__getattr__": _check_name}
    tvm = {"placeholder": _Anything, "__getattr__": _tvm_name}
    return {
        **dict.fromkeys(chip_modules, chip),
        **dict.fromkeys(("te.utils.para_check", "tbe.common.utils.para_check"), checks),
        **dict.fromkeys(("te.tvm", "tbe.tvm", "te.lang.cce", "tbe.dsl", "topi.generic"), tvm),
        "topi.cce.util": {
            **checks,
            "VERSION_MINI": "mini",
            "VERSION_CLOUD": "cloud",
            "get_product_version": lambda: platform.Dprofile().get_product_name(),
        },
        "tbe.common.register": {"register_op_compute": _decorator, "register_operator": _decorator},
        "mindspore.ops.op_info_register": {
            "TBERegOp": _Anything,
            "DataType": _Anything(),
            "op_info_register": _decorator,
        },
        _CUSTOM_OPS: {},
        "acl": {"get_soc_name": lambda: platform.get_soc_spec("FULL_SOC_VERSION")},
    }


def _install(name: str, module: ModuleType | None = None) -> ModuleType:
    if name not in sys.modules:
        if module is None:
            module = ModuleType(name, "A stand-in of tiksim's.")
            module.__spec__, module.__path__ = ModuleSpec(name, None, is_package=True), []
        sys.modules[name] = module
        parent, _, last = name.rpartition(".")
        if parent:
            setattr(_install(parent), last, module)
    return sys.modules[name]


def _take_out() -> dict[str, ModuleType]:
    names = [name for name in sys.modules if name.partition(".")[0] in _ROOTS]
    return {name: sys.modules.pop(name) for name in names}


@contextlib.contextmanager
def stand_ins(
    chip: str | platform.Chip | None = None, custom_ops: Sequence[str | os.PathLike[str]] = ()
) -> Iterator[None]:
    """Inside it, `te`, `tbe`, `topi`, `mindspore` and `acl` are tiksim's. Outside, they are not.

    `chip` wins over any that a kernel names. `custom_ops` lists the folders that stand for
    MindSpore's package of custom operators, from which its kernels import each other.
    """
    hidden = _take_out()
    try:
        for name, contents in _contents().items():
            vars(_install(name)).update(contents)
        for name in ("te.tik", "tbe.tik"):
            _install(name, sys.modules[__package__])
        sys.modules[_CUSTOM_OPS].__path__ = [os.fspath(folder) for folder in custom_ops]
        with platform.chosen(platform.load_chip(chip) if isinstance(chip, str) else chip):
            yield
    finally:
        _take_out()
        sys.modules.update(hidden)
