# SPDX-License-Identifier: GPL-2.0-only
"""The rule tables as a header, and as a part of the design page."""

import re
from collections.abc import Sequence

from ..guest import ROOT
from ..report.pages import markdown
from .tables import SETS, TABLES, Cells, Input, Table

HEADER = "core/flower/tables.h"
PAGE = ROOT / "docs/design.md"
TOP = """\
/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * flower's rule tables.  scripts/train writes this file, and docs/design.md says what each
 * input is.
 */
#ifndef FLOWER_TABLES_H
#define FLOWER_TABLES_H

#include "core/arith.h"

#define RULE_SETS	4

/* Each input has the centres of its fuzzy sets, and each pair of sets a conclusion. */
struct rule_table {
	s32	rows[RULE_SETS];
	s32	columns[RULE_SETS];
	s16	cells[RULE_SETS][RULE_SETS];
};
"""
# One build serves every try.
READ_AT_START = """
#include <stdlib.h>

static void __attribute__((constructor)) read_cells(void)
{
	char *next = getenv("FLOWER_CELLS");

	for (int i = 0; next && i < RULE_TABLES * RULE_SETS * RULE_SETS; i++)
		rule_tables[i / RULE_SETS / RULE_SETS].cells[i / RULE_SETS % RULE_SETS]
			[i % RULE_SETS] = strtol(next, &next, 10);
}
"""


def braced(numbers: Sequence[float], width: int = 0) -> str:
    return f"{{ {', '.join(f'{round(number):{width}}' for number in numbers)} }}"


def entry(table: Table, cells: Cells) -> str:
    axes = (table.rows, table.columns)
    lines = [f"\t[TABLE_{table.name.upper()}] = {{"]
    lines += [f"\t\t{braced(axis.centres)},\t/* {axis.title}, {axis.unit} */" for axis in axes]
    lines += ["\t\t{", *(f"\t\t\t{braced(row, 4)}," for row in cells), "\t\t},", "\t},"]
    return "\n".join(lines)


def header(every: Sequence[Cells], for_training: bool = False) -> str:
    names = "".join(f"\t/* {table.meaning} */\n\tTABLE_{table.name.upper()},\n" for table in TABLES)
    entries = "\n".join(map(entry, TABLES, every))
    return (
        f"{TOP}\nenum rule_table_name {{\n{names}\tRULE_TABLES\n}};\n\n"
        f"static {'' if for_training else 'const '}struct rule_table rule_tables[] = {{\n"
        f"{entries}\n}};\n{READ_AT_START * for_training}\n#endif /* FLOWER_TABLES_H */\n"
    )


def shipped() -> list[Cells]:
    rows = re.findall(r"(?m)^\t\t\t\{(.*)\},$", (ROOT / HEADER).read_text())
    numbers = [[float(word) for word in row.split(",")] for row in rows]
    return [numbers[at : at + len(SETS)] for at in range(0, len(numbers), len(SETS))]


def labels(axis: Input) -> list[str]:
    unit, parts = {"us": ("ms", 1000), "ms": ("s", 1000)}.get(axis.unit, (axis.unit, 1))
    return [f"{centre / parts:g} {unit}" for centre in axis.centres]


def page(every: Sequence[Cells]) -> str:
    parts = []
    for table, cells in zip(TABLES, every, strict=True):
        rows = [[f"{table.rows.title} ↓, {table.columns.title} →", *labels(table.columns)]]
        for label, row in zip(labels(table.rows), cells, strict=True):
            rows.append([label, *(str(round(cell)) for cell in row)])
        parts.append(f"**`{table.name}`.** {table.meaning}.\n\n{markdown(rows)}")
    return "\n\n".join(parts)
