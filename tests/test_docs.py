# SPDX-License-Identifier: GPL-2.0-only
"""The docs' links lead somewhere, and their commands work.  tests/operator has the operators'."""

import re
import shlex
import subprocess

import pytest

from testbed.__main__ import parse_arguments
from testbed.guest import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
GUIDE = ROOT / "docs/researchers.md"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        file, _, anchor = target.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


def commands(page):
    blocks = re.findall(r"(?s)```sh\n(.*?)```", page.read_text())
    # A script in quotes is for the guest.
    text = re.sub(r"(?s)-c '\n.*?'", "-c script", "".join(blocks))
    lines = text.replace("\\\n", "").splitlines()
    parts = (part for line in lines for part in line.split(" && "))
    return [shlex.split(part, comments=True) for part in parts if re.match("make|scripts/", part)]


@each_page
def test_each_link_leads_somewhere(page):
    for file, anchor in links(page):
        assert file.exists() and (not anchor or anchor in anchors(file)), (file, anchor)


def test_each_page_is_linked_and_each_that_the_code_names_exists():
    linked = {file for page in PAGES for file, _ in links(page)}
    assert set(PAGES) - linked == {ROOT / "README.md"}
    files = (path for top in ROOT.glob("[a-z]*") for path in (top, *top.rglob("*")))
    texts = (path.read_text() for path in files if path.suffix in (".py", ".c", ".h", ".sh"))
    named = {name for text in texts for name in re.findall(r"docs/[\w/-]+\.md", text)}
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_each_table_is_in_one_place_and_filled():
    found = [
        (page.parent.name, *block)
        for page in PAGES
        for block in re.findall(r"(?s)<!-- begin (\S+) -->(.*?)<!-- end", page.read_text())
    ]
    assert len({name for _, name, _ in found}) == len(found)
    assert [name for _, name, text in found if not text.strip()] == []
    assert [name for folder, name, _ in found if folder != "results"] == []


@each_page
def test_each_command_exists_and_the_testbed_takes_its_options(page):
    targets = re.findall(r"(?m)^\.PHONY: (.*)", (ROOT / "Makefile").read_text())
    targets += re.findall(r"(?m)^\.PHONY: (.*)", (ROOT / "packaging/install.mk").read_text())
    for program, *words in commands(page):
        if program == "make":
            named = [word for word in words if word.replace("-", "").isalpha() and word.islower()]
            assert set(named) <= set(" ".join(targets).split())
        elif program == "scripts/testbed" and "$bpf" not in words:
            parse_arguments([word for word in words if not word.startswith(">")])
        else:
            assert (ROOT / program).exists()


def test_the_researchers_commands_run(tmp_path):
    """With one run, and one case or link of a suite."""
    for name in ("scripts", "scenarios"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "Verizon-LTE-short.up").write_text("".join(f"{ms}\n" for ms in range(3, 999, 3)))
    briefly = {"score": ["--case", "idle-geo"], "field": ["--case", "rough-rain-geo"]}
    for program, *words in commands(GUIDE):
        if program == "scripts/testbed":
            if words[0] != "plot":
                # The simulator lacks the example's controllers.
                is_example = words[1:2] == ["scenarios/examples/rival.toml"]
                words += ["--repeats", "1", "--backend", "uml" if is_example else "sim"]
            words += briefly.get(words[0], ["--links", "1"] * (words[0] == "survey"))
            subprocess.run([program, *words], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
