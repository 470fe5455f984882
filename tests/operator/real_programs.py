# SPDX-License-Identifier: GPL-2.0-only
"""Measure the table of docs/results/programs.md, and write it there."""

import json
import sys
import tempfile
from pathlib import Path

from boots import boot_on_geo

from testbed.guest import ROOT
from testbed.report.pages import markdown, write_block

LINK = ("--rate", "2Mbit", "--set", "link.reverse.rate=20Mbit", "--set", "sample=60s")
HEADING = ["Backup", "Queue", "Its share", "CUBIC's share", "Added delay"]

with tempfile.TemporaryDirectory() as folder:
    out = Path(folder)
    boot_on_geo("table", "6.12", out, *LINK, LINK_BPS=2e6)
    if any(json.loads((out / "verdicts.json").read_text()).values()):
        sys.exit("a case failed, so the table stays as it is")
    rows = json.loads((out / "rows.json").read_text())
write_block(ROOT / "docs/results/programs.md", "operators", markdown([HEADING, *rows]))
