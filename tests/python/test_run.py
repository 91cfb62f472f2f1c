"""The package around the command: arrays in and out, results, and failures."""

import html
import subprocess
from pathlib import Path

import numpy as np
import pytest

import tiksim
from tiksim.command import find_command

TUTORIAL = Path(__file__).parents[2] / "kernels" / "tutorial"
SMALL = {"m": 32, "n": 48, "k": 64}


def integers(*shape):
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(np.float32)


def test_arrays_in_any_order_of_memory_give_the_product():
    a, b = integers(32, 64).astype(np.float16), integers(48, 64).astype(np.float16).T
    result = tiksim.run("matmul", params=SMALL, inputs={"a": a.astype(">f2"), "b": b})
    np.testing.assert_array_equal(result.outputs["c"], a @ b)
    assert result.passed and result.verified and result.findings == []
    assert result.time_us == result.report["time_us"] > 0


def test_raw_bf16_comes_back_with_its_values():
    a, b = integers(32, 64) * 2.0**100, integers(64, 48)
    bits = (a.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    result = tiksim.run("matmul", params={**SMALL, "dtype": "bf16"}, inputs={"a": bits, "b": b})
    np.testing.assert_array_equal(result.outputs["c"].astype(np.float32), a @ b)


def test_bfloat16_of_ml_dtypes_and_tensors_of_pytorch():
    torch, ml_dtypes = pytest.importorskip("torch"), pytest.importorskip("ml_dtypes")
    a, b = integers(32, 64), integers(64, 48)
    inputs = {
        "a": a.astype(ml_dtypes.bfloat16),
        "b": torch.tensor(b, requires_grad=True).bfloat16(),
    }
    c = tiksim.run("matmul", params={**SMALL, "dtype": "bf16"}, inputs=inputs).outputs["c"]
    assert c.dtype == ml_dtypes.bfloat16
    np.testing.assert_array_equal(c.astype(np.float32), a @ b)


def test_the_assertion_quotes_both_lines_of_a_race():
    result = tiksim.run(TUTORIAL / "05_flags.cpp", params={"bug": True})
    assert [finding.kind for finding in result.findings] == ["race"]
    with pytest.raises(AssertionError, match=r"(?s)\[race\].*\| core.vmuls.*\| core.data_move"):
        tiksim.assert_passed(result)


def test_the_assertion_names_a_wrong_element_and_a_budget():
    x = integers(64)
    expected = np.maximum(x, 0)
    request = {"params": {"op": "relu", "n": 64, "dtype": np.float32}, "inputs": {"x0": x}}
    right = tiksim.run("elementwise", expect={"y": expected}, **request)
    right.assert_passed(max_time_us=right.time_us)
    with pytest.raises(AssertionError, match="over its budget of 1 us"):
        right.assert_passed(max_time_us=1)
    expected[5] = 77
    with pytest.raises(AssertionError, match=r"y\[5\] is \S+, not 77"):
        tiksim.run("elementwise", expect={"y": expected}, **request).assert_passed()


def test_a_crash_is_a_finding(tmp_path):
    source = tmp_path / "crash.cpp"
    source.write_text(
        "#include <tiksim/tik.hpp>\nTIKSIM_KERNEL(crash, tik) { *(volatile int*)0 = 1; }\n"
    )
    result = tiksim.run(source)
    assert [(f.kind, f.locations[0].line) for f in result.findings] == [("crash", 2)]
    assert not result.passed and result.outputs == {}
    assert result._repr_html_().startswith("<pre>")


@pytest.mark.parametrize(
    "options, says",
    [
        ({"params": {"mm": 1}}, "did you mean 'm'"),
        ({"chipp": "910a"}, "--chip"),
        ({"inputs": {"a": np.zeros((3, 3, 3), np.float16)}}, "shape"),
        ({"inputs": {"a": np.array(["x"])}}, "'a' holds"),
    ],
)
def test_a_wrong_request_raises(options, says):
    with pytest.raises(tiksim.RequestError, match=says):
        tiksim.run("matmul", **options)


def test_a_kept_run_repeats_from_its_scenario(tmp_path):
    x = integers(64)
    params = {"op": "relu", "n": 64, "dtype": "f32"}
    first = tiksim.run("elementwise", params=params, inputs={"x0": x}, out=tmp_path / "run")
    again = tiksim.run(tmp_path / "run" / "scenario.toml")
    np.testing.assert_array_equal(again.outputs["y"], np.maximum(x, 0))
    assert again.cycles == first.cycles
    assert tiksim.run(tmp_path / "run" / "scenario.toml", timing_only=True).outputs == {}


def test_a_notebook_gets_the_report_in_a_frame(tmp_path):
    result = tiksim.run("matmul", params=SMALL, trace=True, out=tmp_path / "run")
    subprocess.run([find_command(), "export", "run", "-o", "page.html"], cwd=tmp_path, check=True)
    page = (tmp_path / "page.html").read_text()
    assert f'srcdoc="{html.escape(page)}"' in result._repr_html_()
    assert "<iframe" in tiksim.run("matmul", params=SMALL)._repr_html_()
