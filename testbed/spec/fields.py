# SPDX-License-Identifier: GPL-2.0-only
"""Read the tables of a scenario, so that each complaint names its key."""

import difflib
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from ..errors import ScenarioError

T = TypeVar("T")
D = TypeVar("D")
MAX_WORD_CHARACTERS = 400


def suggestion(word: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(word[:MAX_WORD_CHARACTERS], known, n=1)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"


class Table:
    """One table of a document.  `keys` are those that it may have; None allows any."""

    def __init__(self, values: object, source: str, path: str, keys: str | None) -> None:
        self.source = source
        self.path = path
        if not isinstance(values, Mapping):
            self.fail("", f"{values!r} is not a table: write its keys under [{path}]")
        self.values: Mapping[str, Any] = values
        for key in values:
            if keys is not None and key not in keys.split():
                self.fail(key, f"unknown key: {suggestion(key, keys.split())}")

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def __iter__(self) -> Iterator[str]:
        return iter(self.values)

    def path_to(self, key: str) -> str:
        return ".".join(part for part in (self.path, key) if part)

    def fail(self, key: str, problem: str) -> NoReturn:
        message = f"{self.source}: {self.path_to(key)}: {problem}"
        # What the user wrote is quoted, and may be of any length.
        if len(message) > 2 * MAX_WORD_CHARACTERS:
            message = f"{message[:MAX_WORD_CHARACTERS]} ... {message[-MAX_WORD_CHARACTERS:]}"
        raise ScenarioError(" ".join(message.splitlines()))

    def get(self, key: str, parse: Callable[[Any], T], default: D) -> T | D:
        return self.need(key, parse, "") if key in self else default

    def need(self, key: str, parse: Callable[[Any], T], example: str) -> T:
        if key not in self:
            self.fail(key, f'missing: add a line like {key} = "{example}"')
        try:
            return parse(self.values[key])
        except (ValueError, ScenarioError) as error:
            self.fail(key, str(error))

    def refuse(self, keys: str, reason: str) -> None:
        for key in keys.split():
            if key in self:
                self.fail(key, f"{reason}: remove it")

    def table(self, key: str, keys: str | None) -> "Table":
        return Table(self.values.get(key, {}), self.source, self.path_to(key), keys)

    def tables(self, key: str, keys: str) -> list["Table"]:
        items = self.values.get(key, [])
        if not isinstance(items, list):
            self.fail(key, f"must be a list of tables: start each with [[{key}]]")
        numbered = enumerate(items, 1)
        return [Table(item, self.source, self.path_to(f"{key}.{n}"), keys) for n, item in numbered]

    def one_or_more(self, key: str, keys: str) -> list["Table"]:
        """A table, or a list of them."""
        if not isinstance(self.values.get(key, []), list):
            return [self.table(key, keys)]
        return self.tables(key, keys)

    def leaves(self) -> dict[str, Any]:
        """Every value at any depth, by its dotted path."""
        found: dict[str, Any] = {}
        for key, value in self.values.items():
            if isinstance(value, Mapping):
                inner = self.table(key, None).leaves()
                found |= {f"{key}.{path}": leaf for path, leaf in inner.items()}
            else:
                found[key] = value
        return found


def text(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError(f"{value!r} is not text: put it in quotes")
    return value


def path_from(folder: Path) -> Callable[[object], Path]:
    """As in a shell, a ~ that names no user stays as it is."""
    return lambda value: Path(os.path.realpath(folder / os.path.expanduser(text(value))))


def name(value: object) -> str:
    word = text(value).strip().lower()
    if not re.fullmatch(r"[a-z_][a-z0-9_-]{0,39}", word):
        raise ValueError(f"{value!r} is not a name: use a letter, then letters, digits, _ or -")
    return word


def flag(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError(f"{value!r} is neither true nor false: write one of them")
    return word in ("true", "yes", "on", "1")


def choice(options: Collection[str]) -> Callable[[object], str]:
    def parse(value: object) -> str:
        word = str(value).strip().lower()
        if word not in options:
            raise ValueError(f"{value!r} is unknown: {suggestion(word, options)}")
        return word

    return parse


def whole(low: int, high: int) -> Callable[[object], int]:
    def parse(value: object) -> int:
        if not re.fullmatch(r"\d{1,18}", str(value).strip()) or not low <= int(str(value)) <= high:
            raise ValueError(f"{value!r} will not do: give a whole number from {low} to {high}")
        return int(str(value))

    return parse


def several(parse: Callable[[Any], T]) -> Callable[[object], list[T]]:
    """One value or a list of them."""
    return lambda value: [parse(item) for item in (value if isinstance(value, list) else [value])]
