"""Python TIK for the 310 and the 910A: what kernels import as `te.tik` or `tbe.tik`.

Python runs once and records statements. The program is then written out in the C++ DSL, with
`#line` marks that lead back to the Python source. See docs/python-tik.md.
"""

from tiksim.tik.builder import Tik
from tiksim.tik.expressions import Expr, all_of, any_of, negate
from tiksim.tik.platform import Dprofile
from tiksim.tik.program import BuildError
from tiksim.tik.scalars import InputScalar, Scalar, ScalarArray
from tiksim.tik.stand_ins import stand_ins
from tiksim.tik.tensors import (
    Tensor,
    scope_ca,
    scope_cb,
    scope_cbuf,
    scope_cbuf_out,
    scope_cc,
    scope_gm,
    scope_ubuf,
)

all = all_of
any = any_of

__all__ = [
    "BuildError",
    "Dprofile",
    "Expr",
    "InputScalar",
    "Scalar",
    "ScalarArray",
    "Tensor",
    "Tik",
    "all",
    "any",
    "negate",
    "scope_ca",
    "scope_cb",
    "scope_cbuf",
    "scope_cbuf_out",
    "scope_cc",
    "scope_gm",
    "scope_ubuf",
    "stand_ins",
]
