"""What one run gives."""

from __future__ import annotations

import html
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tiksim.errors import KernelError, RequestError
from tiksim.findings import Finding

if TYPE_CHECKING:
    from numpy.typing import NDArray


def _mismatch_text(comparison: Mapping[str, Any]) -> str:
    name = comparison["tensor"]
    lines = [
        f"{name}: {comparison['mismatches']:,} of {comparison['elements']:,} elements are not as "
        f"expected; the largest error is {comparison['max_error']}"
    ]
    for element in comparison["first"]:
        lines.append(f"  {name}{element['index']} is {element['got']}, not {element['expected']}")
    return "\n".join(lines)


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """The outputs and the report of a run, whether its kernel is right or wrong."""

    report: dict[str, Any]
    """The JSON report. docs/cli.md lists its keys."""
    outputs: dict[str, NDArray[Any]]
    """Empty under `timing_only`, and after a finding that stops the kernel."""
    log: str
    """What the kernel's host code and its compiler printed."""
    _page: Callable[[], str]

    @property
    def passed(self) -> bool:
        """There is no error among the findings, and no value differs from what was expected."""
        return bool(self.report["passed"])

    @property
    def verified(self) -> bool | None:
        """None where nothing was compared."""
        verified: bool | None = self.report["verified"]
        return verified

    @property
    def findings(self) -> list[Finding]:
        return [Finding(entry) for entry in self.report["findings"]]

    @property
    def cycles(self) -> int | None:
        """None, as is `time_us`, after a finding that stops the kernel."""
        cycles: int | None = self.report["cycles"]
        return cycles

    @property
    def time_us(self) -> float | None:
        time: float | None = self.report["time_us"]
        return time

    def assert_passed(self, *, max_time_us: float | None = None) -> None:
        """Raises KernelError, an AssertionError, with each finding and its source lines."""
        __tracebackhide__ = True  # pytest then shows the caller's line.
        if not self.passed:
            raise KernelError(str(self))
        if max_time_us is not None and (self.time_us or 0) > max_time_us:
            advice = [f"advice: {item['title']}. {item['text']}" for item in self.report["advice"]]
            head = f"{self!r}: this is over its budget of {max_time_us:g} us"
            raise KernelError("\n".join([head, *advice]))

    def save_html(self, file: str | os.PathLike[str]) -> None:
        """Saves the HTML report. Unless the run had `trace=True`, it runs again for the trace."""
        Path(file).write_text(self._page(), encoding="utf-8")

    def _repr_html_(self) -> str:
        try:
            page = self._page()
        except RequestError as error:
            return f"<pre>{html.escape(f'{self}{os.linesep}No HTML report: {error}')}</pre>"
        # In a frame of its own, the report's styles and scripts cannot touch the notebook's.
        return (
            f'<iframe title="tiksim report" sandbox="allow-scripts" srcdoc="{html.escape(page)}" '
            'style="width: 100%; height: 720px; border: 0; resize: vertical"></iframe>'
        )

    def __repr__(self) -> str:
        verdict = "failed" if not self.passed else "verified" if self.verified else "passed"
        time = f", {self.time_us:.2f} us ({self.cycles:,} cycles)" if self.time_us else ""
        return f"{self.report['kernel']} on {self.report['chip']}: {verdict}{time}"

    def __str__(self) -> str:
        parts = [repr(self), *map(str, self.findings)]
        parts += [_mismatch_text(each) for each in self.report["comparisons"] if each["mismatches"]]
        if status := self.report["program_status"]:
            parts.append(f"main returned {status}, after printing:\n{self.log}")
        return "\n\n".join(parts)


def assert_passed(result: Result, *, max_time_us: float | None = None) -> None:
    """The same as `result.assert_passed`."""
    __tracebackhide__ = True
    result.assert_passed(max_time_us=max_time_us)
