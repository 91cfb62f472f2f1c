"""The statements of one program, as lines of the DSL that remember their Python lines."""

from __future__ import annotations

import contextlib
import inspect
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tiksim.errors import RequestError

_OWN_FOLDER = str(Path(__file__).parent)


class BuildError(RequestError):
    """A program that TIK would not build, or that needs what tiksim lacks."""


class Place(NamedTuple):
    file: str
    line: int


def is_own_file(file: str) -> bool:
    return file.startswith((_OWN_FOLDER, "<frozen ")) or file == contextlib.__file__


def users_place() -> Place:
    """The innermost line of the call stack that is the user's."""
    frame = inspect.currentframe()
    while frame and frame.f_back and is_own_file(frame.f_code.co_filename):
        frame = frame.f_back
    assert frame
    return Place(frame.f_code.co_filename, frame.f_lineno)


class Statement(NamedTuple):
    place: Place
    depth: int
    code: str
    only_declares: bool


class Branches(NamedTuple):
    """An `if` with its `elif`s, as a range of the program's statements."""

    first: int
    end: int
    settled: bool  # One of its conditions is always true.


@dataclass(eq=False)
class Scope:
    dead: bool = False  # Python records the body of a branch that can never run; we drop it.
    copies: int = 1  # Of each tensor declared here, by the thread_num of the loops around it.
    loop: str = ""  # "plain", "threads" or "blocks", for the body of a loop.
    branches: Branches | None = None  # The last that were recorded directly in this scope.


@dataclass(eq=False)
class Variable:
    """A name in the generated source."""

    identifier: str
    title: str  # For messages: "the tensor 'x'".
    scope: Scope | None  # None for what the host declares before the launch.
    place: Place


class Program:
    def __init__(self) -> None:
        self.statements: list[Statement] = []
        self.scopes = [Scope()]
        self.used: set[Variable] = set()
        self._names = 0

    @property
    def scope(self) -> Scope:
        return self.scopes[-1]

    def variable(self, kind: str, name: str, on_host: bool = False) -> Variable:
        # TIK's names repeat, and may be any text. A number keeps each apart from C++'s words too.
        self._names += 1
        identifier = f"{re.sub(r'[^A-Za-z0-9_]|^[0-9_]+', '', name) or 'v'}_{self._names}"
        scope = None if on_host else self.scope
        return Variable(identifier, f"the {kind} '{name}'", scope, users_place())

    def use(self, variables: Iterable[Variable]) -> None:
        for variable in variables:
            self.used.add(variable)
            if variable.scope and variable.scope not in self.scopes and not self.scope.dead:
                raise BuildError(
                    f"{variable.title} is used outside the scope in which line "
                    f"{variable.place.line} declares it. Declare it before that scope begins"
                )

    def emit(self, code: str, only_declares: bool = False) -> None:
        if not self.scope.dead:
            self.statements.append(Statement(users_place(), len(self.scopes), code, only_declares))

    @contextlib.contextmanager
    def nested(
        self, head: str, tail: str = "}", *, dead: bool = False, copies: int = 1, loop: str = ""
    ) -> Iterator[None]:
        self.emit(head)
        self.scopes.append(Scope(self.scope.dead or dead, self.scope.copies * copies, loop))
        try:
            yield
        finally:
            self.scopes.pop()
        self.emit(tail)
