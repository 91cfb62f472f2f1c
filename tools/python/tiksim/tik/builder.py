"""`Tik`, the object on which a kernel records its program."""

from __future__ import annotations

import difflib
import warnings
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NoReturn

import tiksim
from tiksim.tik.macros import Macros
from tiksim.tik.platform import Dprofile
from tiksim.tik.program import BuildError, users_place
from tiksim.tik.scalars import InputScalar
from tiksim.tik.source import Kernel, Request, argument_names, write_source
from tiksim.tik.tensors import Storage, Tensor, scope_gm

_NEED_A_310P = (
    *("vgather", "vscatter", "v4dtrans", "vreduce", "vcmpvs_", "vmaxs", "vmins", "vshl", "vshr"),
    *("vlrelu", "vaddrelu", "vsubrelu", "vpadding", "vbi", "vci", "load2dv2", "load3dv2"),
)
_LEFT_OUT = (
    *("h_", "conv2d", "TensorAddrList", "vconcat", "vextract", "vrpsort16", "vmrgsort4"),
    *("vec_reduce_max", "vec_reduce_min", "vec_ln_high_preci", "vec_expm1_high_preci"),
    *("printf", "StartProfiling"),
)


class NotProvidedError(BuildError, AttributeError):
    """It is an AttributeError too, so that `hasattr` keeps working."""


def _listed(arguments: Any) -> list[Any]:
    if arguments is None:
        return []
    return list(arguments) if isinstance(arguments, (list, tuple)) else [arguments]


def _gm_storage(tensor: object) -> Storage:
    if not isinstance(tensor, Tensor) or tensor.scope != scope_gm:
        raise BuildError(f"the arguments of BuildCCE are tensors in GM, and {tensor!r} is none")
    return tensor.storage


class Debugger:
    """`tik_instance.tikdb`."""

    def __init__(self, tik: Tik) -> None:
        self._tik = tik

    def start_debug(self, feed_dict: Mapping[str, Any], interactive: bool = False) -> list[Any]:
        """Runs the program, and gives its outputs in the order of BuildCCE. There is no prompt.

        An error raises KernelError. Outputs that are only partly written are common in TIK, so
        that finding is a warning here.
        """
        __tracebackhide__ = True
        kernel = self._tik.built()
        scalars = argument_names(kernel.scalars).values()
        if missing := [name for name in scalars if name not in feed_dict]:
            raise BuildError(f"feed_dict lacks the InputScalars {', '.join(missing)}")
        names = argument_names([*kernel.inputs, *kernel.outputs])
        if missing := [names[each] for each in kernel.inputs if names[each] not in feed_dict]:
            raise BuildError(f"feed_dict lacks the inputs {', '.join(missing)}")
        result = tiksim.run(
            self._tik,
            params={name: value for name, value in feed_dict.items() if name in scalars},
            inputs={name: value for name, value in feed_dict.items() if name not in scalars},
        )
        for finding in result.findings:
            # A finding about what an output holds at the end closes with its declaration.
            undefined = finding.kind in ("unwritten_output", "uninitialized")
            if finding.severity == "error" and not (undefined and not finding.locations[-1].core):
                result.assert_passed()
            warnings.warn(str(finding), stacklevel=2)
        return [result.outputs[names[output]] for output in kernel.outputs]

    def debug_print(self, expression: str) -> None:
        raise NotProvidedError("tiksim does not provide tikdb.debug_print. Use --dump TENSOR@LINE")


class Tik(Macros):
    on_build: ClassVar[Callable[[Kernel], None] | None] = None
    """Operators need not return their Tik, so whoever calls one listens here."""

    def __init__(
        self, profiling: Dprofile | None = None, disable_debug: bool = True, err_msg_level: int = 0
    ) -> None:
        super().__init__()
        self.d_profiling = profiling or Dprofile()
        self.tikdb = Debugger(self)
        self._kernel: Kernel | None = None

    def BuildCCE(
        self,
        kernel_name: str,
        inputs: Any,
        outputs: Any,
        output_files_path: str | None = None,
        enable_l2: bool = False,
        config: object = None,
        flowtable: Any = None,
        evaluates: object = None,
        extend_params: object = None,
    ) -> Tik:
        if len(self.program.scopes) > 1:
            raise BuildError("BuildCCE comes after every for_range, if_scope and new_stmt_scope")
        given = [*_listed(inputs), *_listed(flowtable)]
        sources = [_gm_storage(each) for each in given if not isinstance(each, InputScalar)]
        results = [_gm_storage(each) for each in _listed(outputs)]
        for scalar in self.input_scalars:
            if scalar.variable in self.program.used and all(scalar is not each for each in given):
                raise BuildError(f"{scalar.variable.title} is in neither inputs nor flowtable")
        used = [each for each in self.gm_tensors if each.variable in self.program.used]
        self._kernel = Kernel(
            name=kernel_name,
            place=users_place(),
            statements=list(self.program.statements),
            blocks=self.blocks or (1, users_place()),
            inputs=sources,
            outputs=results,
            workspaces=[t for t in used if t not in sources + results],
            scalars=[each for each in given if isinstance(each, InputScalar)],
        )
        if Tik.on_build:
            Tik.on_build(self._kernel)
        return self

    def built(self) -> Kernel:
        if self._kernel is None:
            raise BuildError("this program is not built yet. Call BuildCCE first")
        return self._kernel

    def to_cpp(self) -> str:
        """The program as a kernel in tiksim's C++ DSL."""
        return write_source(self.built(), Request())

    def as_target(self, inputs: Mapping[str, Any]) -> tuple[str, str]:
        return write_source(self.built(), Request(inputs)), self.chip.target

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith(_NEED_A_310P):
            raise NotProvidedError(f"{name} needs a 310P, which tiksim does not model")
        if name.startswith(_LEFT_OUT):
            raise NotProvidedError(
                f"tiksim does not provide {name}. Write it with the instructions"
            )
        nearest = difflib.get_close_matches(name, [n for n in dir(self) if n[0] != "_"], n=1)
        hint = f"; did you mean {nearest[0]}?" if nearest else ""
        raise NotProvidedError(f"tiksim's Tik has no {name}{hint}")
