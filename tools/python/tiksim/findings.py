"""The findings of a report, as objects that print with their source lines."""

from __future__ import annotations

import linecache
from collections.abc import Mapping
from typing import Any


class _Record(dict[str, Any]):
    """An entry of the JSON report, whose keys also read as attributes."""

    def __getattr__(self, key: str) -> Any:
        if key not in self:
            raise AttributeError(key)
        return self[key]


def _quoted(file: str, line: int) -> list[str]:
    linecache.checkcache(file)  # A notebook outlives many edits of a kernel.
    text = linecache.getline(file, line).strip()
    return [f"  {line:>5} | {text}"] if text else []


class Location(_Record):
    """One line of a kernel that a finding is about."""

    file: str
    line: int
    core: str | None
    pipe: str | None
    label: str

    def __str__(self) -> str:
        where = ", ".join(part for part in ((self.pipe or "").upper(), self.core) if part)
        what = " ".join(part for part in (self.label, where and f"({where})") if part)
        lines = [f"  {self.file}:{self.line}: {what}".rstrip(), *_quoted(self.file, self.line)]
        for call in self.get("calls", ()):
            lines.append(f"    through {call['file']}:{call['line']}")
            lines += _quoted(call["file"], call["line"])
        return "\n".join(lines)


class Finding(_Record):
    """A hazard or a fault. docs/checks.md lists the kinds."""

    kind: str
    severity: str
    message: str
    locations: list[Location]

    def __init__(self, entry: Mapping[str, Any]) -> None:
        super().__init__(entry, locations=[Location(place) for place in entry["locations"]])

    def __str__(self) -> str:
        head = f"{self.severity} [{self.kind}]: {self.message}"
        return "\n".join([head, *map(str, self.locations)])
