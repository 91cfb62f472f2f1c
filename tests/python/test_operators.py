"""Python TIK as a target of the command."""

from pathlib import Path

import numpy as np
import pytest

import tiksim

ROW_SUM = Path(__file__).parents[2] / "kernels" / "tutorial" / "row_sum.py"
CALL = [{"shape": [64, 512], "dtype": "float16"}, {}]

IN_PLACE = """
from te import tik
from .sizes import LARGEST

class Bump:
    def __init__(self, x, y, order):
        assert order == (0, 1) == tuple(order) and order == [0, 1] and x["ori_format"] == "ND"

    def compute(self):
        t = tik.Tik()
        x, y = (t.Tensor("float16", (LARGEST,), tik.scope_gm, name) for name in "xy")
        at = t.InputScalar("int32", "at")
        tile = t.Tensor("float16", (16,), tik.scope_ubuf, "tile")
        t.data_move(tile, x[at], 0, 1, 1, 0, 0)
        t.vec_adds(16, tile, tile, 1, 1, 8, 8)
        t.vec_muls(16, tile, tile, t.Scalar("float16", init_value=tile[0]), 1, 8, 8)
        t.data_move(y[at], tile, 0, 1, 1, 0, 0)
        t.BuildCCE("bump", [x], [y], flowtable=[at])
"""


def test_an_operator_runs_with_a_parameter_and_from_its_saved_scenario(tmp_path):
    x = np.random.default_rng(0).integers(-3, 4, (64, 512)).astype(np.float16)
    request = {"call": CALL, "inputs": {"x": x.ravel()}, "expect": {"y": x.sum(1)}}
    double = tiksim.run(ROW_SUM, out=tmp_path / "run", **request)
    single = tiksim.run(f"{ROW_SUM}:row_sum", params={"thread_num": 1}, **request)
    assert double.verified and single.verified and double.report["chip"] == "910a"
    assert double.report["peak_bytes"]["ub"] == 2 * single.report["peak_bytes"]["ub"]
    assert tiksim.run(tmp_path / "run" / "scenario.toml").cycles == double.cycles


def test_a_class_in_a_package_updates_its_input_in_place(tmp_path):
    (tmp_path / "__init__.py").touch()
    (tmp_path / "sizes.py").write_text("LARGEST = 2**29\n")
    (tmp_path / "bump.py").write_bytes(IN_PLACE.replace("\n", "\r\n").encode("utf-8-sig"))
    tensor = {"shape": [2, 16], "dtype": "float16"}
    target = f"{tmp_path}/bump.py:Bump.compute"
    request = {"call": [tensor, tensor, [0, 1]], "aliases": {"y": "x"}}
    with pytest.raises(tiksim.RequestError, match="InputScalars with -p NAME=VALUE: at"):
        tiksim.run(target, **request)
    request.update(params={"at": 16}, inputs={"x": np.full((2, 16), 2, np.float16)})
    result = tiksim.run(target, **request)
    assert result.outputs["x"].tolist() == [[2] * 16, [9] * 16]
    assert tiksim.run(target, timing_only=True, **request).cycles == result.cycles
    assert not (tmp_path / "__pycache__").exists()


@pytest.mark.parametrize(
    "entry, options, says",
    [
        (
            "",
            {"call": [{"shape": [3, 3], "dtype": "float16"}, {}]},
            r"(?s)py:\d+: in row_sum.*3 x 3",
        ),
        ("", {"call": "[1,"}, "--call is not JSON"),
        ("", {}, "missing a required argument: 'x'"),
        (":rowsum", {}, "Choose one of row_sum"),
        ("", {"call": CALL, "chip": "910b3"}, "runs on the 310 and the 910a"),
        ("", {"call": CALL, "aliases": {"x": "y"}}, r"must name an output \(y\)"),
    ],
)
def test_a_wrong_request_names_its_cause(entry, options, says):
    with pytest.raises(tiksim.RequestError, match=says):
        tiksim.run(f"{ROW_SUM}{entry}", **options)


def test_python_that_never_ends_is_stopped_at_its_line(tmp_path):
    (tmp_path / "spin.py").write_text("import time\ntime.sleep(100)\n")
    with pytest.raises(tiksim.RequestError, match=r"(?s)spin.py:2.*still here after 1 s"):
        tiksim.run(tmp_path / "spin.py", timeout=1)
