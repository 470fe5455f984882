# SPDX-License-Identifier: GPL-2.0-only
"""A scenario as it is written: reading the file, and setting its keys by their paths."""

import codecs
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import ScenarioError
from .fields import suggestion

MAX_FILE_BYTES = 1 << 20
MAX_DEPTH = 10
# The TOML reader's time and memory grow with the square of a key's parts.
KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+"""
LONG_KEY = re.compile(rf"(?:^|[{{,])[ \t\[]*+(?:{KEY_PART}){{{MAX_DEPTH + 1}}}", re.MULTILINE)
MAX_QUOTED_CHARACTERS = 200
DOS_END_OF_FILE = "\x1a"
LISTS_OF_TABLES = ("flow", "change")
Document = dict[str, Any]


def read(path: Path) -> Document:
    return from_toml(read_text(path, MAX_FILE_BYTES, "a scenario file"), str(path))


def read_text(path: Path, max_bytes: int, noun: str) -> str:
    """With plain line ends and spaces, however it was saved."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise ScenarioError(f"{path}: {error.strerror}: name {noun}") from None
    if len(data) > max_bytes:
        raise ScenarioError(f"{path}: over {max_bytes >> 20} MiB: name {noun} within that")
    text = re.sub(r"\r+\n?", "\n", decode(data, path))
    return text.removesuffix(DOS_END_OF_FILE).replace("\N{NO-BREAK SPACE}", " ")


def from_toml(text: str, source: str) -> Document:
    if LONG_KEY.search(text):
        raise ScenarioError(f"{source}: a key is nested over {MAX_DEPTH} deep: shorten it")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ScenarioError(f"{source}: {explain(error, text)}") from None


def decode(data: bytes, path: Path) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    else:
        encodings = ["utf-8-sig", "cp1252"]
    for encoding in encodings:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise ScenarioError(f"{path}: not text: save it as UTF-8")


def explain(error: Exception, text: str) -> str:
    """TOML's complaints name no key, and most often mean that quotes are missing."""
    lines = text.rstrip("\n").split("\n")
    place = re.search(r"at line (\d+)", str(error))
    number = min(int(place[1]), len(lines)) if place else len(lines)
    line = lines[number - 1].strip()[:MAX_QUOTED_CHARACTERS]
    bare = re.fullmatch(r"([\w.]+)\s*[=:]\s*[“”„‘’]?([^\"'\[{#“”‘’]+?)[“”‘’]?\s*(#.*)?", line)
    if "overwrite" in str(error) or "twice" in str(error):
        return f"line {number}: {line[:60]}: this is set twice: remove one"
    if bare:
        return f'line {number}: {bare[1]}: write it in plain quotes: {bare[1]} = "{bare[2]}"'
    return f"line {number}: {line[:60]!r} is not TOML: {error}"


def normalized(value: Any, source: str, depth: int = 0) -> Any:
    """A deep copy with its keys in lower case."""
    if depth > MAX_DEPTH:
        raise ScenarioError(f"{source}: nested over {MAX_DEPTH} deep: name a scenario file")
    if isinstance(value, list | tuple):
        return [normalized(item, source, depth + 1) for item in value]
    if not isinstance(value, Mapping):
        return str(value) if isinstance(value, Path) else value
    copy = {}
    for key, item in value.items():
        if key.lower() in copy:
            raise ScenarioError(f"{source}: {key}: this is set twice: remove one")
        copy[key.lower()] = normalized(item, source, depth + 1)
    return copy


def assign(document: Document, path: str, value: Any, source: str) -> None:
    """Set `link.rate` or `flow.rival.cc`.  None removes the key."""
    *parents, last = path.lower().split(".")
    if len(parents) > MAX_DEPTH:
        raise ScenarioError(f"{source}: a key is nested over {MAX_DEPTH} deep: shorten it")
    place: Any = document
    for part in parents:
        if isinstance(place, list):
            place = member(place, part, f"{source}: {path}")
        elif isinstance(place, dict):
            is_list = place is document and part in LISTS_OF_TABLES
            place = place.setdefault(part, [] if is_list else {})
    if not isinstance(place, dict):
        raise ScenarioError(f"{source}: {path}: no such key: write it like flow.1.cc or link.rate")
    if value is None:
        place.pop(last, None)
    else:
        place[last] = normalized(value, source)


def member(tables: list[Any], label: str, where: str) -> Any:
    """A [[table]], by its name or its number."""
    by_label = {str(number): table for number, table in enumerate(tables, 1)}
    for table in tables:
        if isinstance(table, dict) and "name" in table:
            by_label[str(table["name"]).lower()] = table
    if label not in by_label:
        fix = suggestion(label, by_label) if tables else "add one first"
        raise ScenarioError(f"{where}: there is no {label}: {fix}")
    return by_label[label]
