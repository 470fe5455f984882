# SPDX-License-Identifier: GPL-2.0-only
"""The measured tables in the docs, each written by the command that measures it.

A page marks the place of a table with two comments:

    <!-- begin field -->
    <!-- end field -->
"""

import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import ScenarioError


def markdown(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the heading."""
    lines = [f"| {' | '.join(cell.replace('|', '&#124;') for cell in row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def write_block(page: Path, name: str, text: str) -> None:
    """Replace what stands between the marks of `name`."""
    begin, end = f"<!-- begin {name} -->\n", f"<!-- end {name} -->"
    pattern = f"{re.escape(begin)}.*?{re.escape(end)}"
    old = page.read_text(encoding="utf-8")
    new, count = re.subn(pattern, lambda _: f"{begin}{text}\n{end}", old, flags=re.DOTALL)
    if count != 1:
        raise ScenarioError(f"{page}: needs one place for the table: add {begin.strip()} {end}")
    page.write_text(new, encoding="utf-8")
