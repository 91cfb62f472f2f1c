"""Runs kernels on the tiksim simulator of Ascend AI cores. See docs/python.md."""

from tiksim.errors import InternalError, KernelError, RequestError
from tiksim.findings import Finding, Location
from tiksim.result import Result, assert_passed
from tiksim.running import run

__all__ = [
    "Finding",
    "InternalError",
    "KernelError",
    "Location",
    "RequestError",
    "Result",
    "assert_passed",
    "run",
]
