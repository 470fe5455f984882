# SPDX-License-Identifier: GPL-2.0-only
"""The report: one HTML file that needs no other, and its table as Markdown."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from html import escape

from matplotlib.figure import Figure

from .claims import Claim
from .runs import Runs
from .study import Study

STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; margin: 1em 0; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .25em .6em; border-bottom: 1px solid #ddd }
h2 { margin-top: 2.5em } img { max-width: 100% } small { color: #555 }
.yes { color: #006b4f } .no { color: #b03000; font-weight: bold }
"""
METHOD = """
Each experiment ran in a Linux kernel, on an emulated link.  Ours is the mean over the runs that
a claim covers, with its 95 % confidence interval if there are several.  Where those are different
points of a grid, the interval also holds the differences between the points.  We agree with a
paper if the mean meets the rule beside it, which is our reading of the paper's words, or a
tolerance around its number.  A rule that says “each” must hold at every point.
Plots over time show the first repeat.
"""


@dataclass(frozen=True)
class Section:
    """What the report needs of a study, so that its results need not stay in memory."""

    study: Study
    claims: Sequence[Claim] = ()  # none if the study's runs have not all finished
    images: Sequence[str] = ()
    origin: str = ""

    @classmethod
    def of(cls, study: Study, runs: Runs) -> "Section":
        kernels, commits = (
            ", ".join(sorted({run.data[key] or "unknown" for run in runs}))
            for key in ("kernel", "commit")
        )
        images = list(map(image, study.figures(runs)))
        return cls(study, list(study.claims(runs)), images, f"Linux {kernels}; commit {commits}.")

    @property
    def verdict(self) -> str:
        agreed = sum(claim.agrees for claim in self.claims)
        return f"{agreed} of {len(self.claims)}" if self.claims else "not run"


def image(figure: Figure) -> str:
    data = io.BytesIO()
    figure.savefig(data, format="png", dpi=100)
    source = f"data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}"
    return f'<img alt="{escape(figure.get_suptitle())}" src="{source}">'


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are HTML."""
    lines = ["".join(f"<td>{cell}</td>" for cell in row) for row in rows]
    head = "".join(f"<th>{name}</th>" for name in heads)
    return "<table>" + "\n".join(f"<tr>{line}</tr>" for line in [head, *lines]) + "</table>"


def reasons(claims: Iterable[Claim]) -> list[str]:
    """Why each claim that differs does so, each reason once."""
    return list(dict.fromkeys(claim.why for claim in claims if claim.why and not claim.agrees))


def verdict(claim: Claim, notes: Sequence[str]) -> str:
    if claim.agrees:
        return "yes"
    return f"no ({notes.index(claim.why) + 1})" if claim.why else "no (cause not known)"


def thinning(study: Study, full: bool) -> str:
    if full:
        return f"The whole grid: {study.count(full)} runs."
    parts = " ".join(f"Run {part}." for part in study.thinned)
    changes = ", ".join(f"{path} = {value}" for path, value in study.shorter.items())
    shorter = f" Shortened by {changes}." if changes else ""
    return f"Thinned to {study.count(False)} of {study.count(True)} runs. {parts}{shorter}"


def section_html(section: Section, full: bool) -> str:
    study, notes = section.study, reasons(section.claims)
    rows = [
        [
            *map(escape, (claim.subject, claim.paper, claim.ours)),
            str(len(claim.values)),
            escape(claim.rule),
            f'<span class="{"yes" if claim.agrees else "no"}">{verdict(claim, notes)}</span>',
        ]
        for claim in section.claims
    ]
    heads = ("", "Paper", "Ours", "n", "Rule", "Agree")
    command = f"make papers ONLY={study.name}{' FULL=1' if full else ''}"
    return "\n".join(
        [
            f'<h2 id="{study.name}">{escape(study.title)}</h2>',
            f"<p>{escape(study.source)}: <code>{command}</code></p>",
            f"<p>{escape(study.scenario.values['description'])}</p>",
            table(heads, rows) if rows else "<p>Its runs have not all finished.</p>",
            *(f"<p>({number}) {escape(why)}</p>" for number, why in enumerate(notes, 1)),
            *section.images,
            f"<p><small>{escape(thinning(study, full))} {escape(section.origin)}</small></p>",
        ]
    )


def html(sections: Sequence[Section], full: bool) -> str:
    contents = [
        [
            escape(section.study.source),
            f'<a href="#{section.study.name}">{escape(section.study.title)}</a>',
            section.verdict,
        ]
        for section in sections
    ]
    return "\n".join(
        [
            '<!DOCTYPE html><html lang="en"><meta charset="utf-8">',
            f"<title>The papers' experiments on Linux</title><style>{STYLE}</style>",
            f"<h1>The papers' experiments on Linux</h1><p>{METHOD}</p>",
            table(("Paper", "Experiment", "Claims that agree"), contents),
            *(section_html(section, full) for section in sections),
            "</html>\n",
        ]
    )


def published(sections: Sequence[Section]) -> list[Section]:
    """Without the figures of `flower`, which change with its tuning."""
    return [
        replace(section, claims=[replace(claim, flower=()) for claim in section.claims])
        for section in sections
    ]


def markdown(sections: Sequence[Section]) -> str:
    notes = reasons(claim for section in sections for claim in section.claims)
    lines = ["| `ONLY=` | | Paper | Measured | Rule | Agree |", "|---|---|---|---|---|---|"]
    for section in sections:
        name = f"`{section.study.name}`"
        if not section.claims:
            lines.append(f"| {name} | not run | | | | |")
        for claim in section.claims:
            cells = (name, claim.subject, claim.paper, claim.ours, claim.rule)
            lines.append(f"| {' | '.join(cells)} | {verdict(claim, notes)} |")
            name = ""
    return "\n".join([*lines, "", *(f"{number}. {why}" for number, why in enumerate(notes, 1))])
