# SPDX-License-Identifier: GPL-2.0-only
"""The commands of the operators' guide, so that the tests run what the reader would."""

import re
from pathlib import Path

MANUAL = Path(__file__).parents[3] / "docs/operators.md"
# What makes a timer of the manual fire at once.
SOON = ("OnCalendar=02:30", "OnActiveSec=1\nAccuracySec=1")


def recipes(heading):
    """The shell blocks between `heading` and the next."""
    text = MANUAL.read_text()
    section = re.search(rf"^#+ {heading}\n(.*?)(?=^#+ |\Z)", text, re.MULTILINE | re.DOTALL)
    return re.findall(r"```sh\n(.*?)```", section[1], re.DOTALL)


def way_to_install(name):
    """The commands that install and remove, from the row `name` of the table."""
    return re.search(rf"\| {name} \| `(.*?)` \| `(.*?)` \|", MANUAL.read_text()).groups()
