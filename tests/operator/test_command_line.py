# SPDX-License-Identifier: GPL-2.0-only
"""flowerctl's command line, man page and completion.  Nothing here reaches the kernel."""

import re
import shlex
import subprocess

import programs
import pytest

from testbed.guest import ROOT
from testbed.guest.flowerctl import SOURCES

MAN_PAGE = SOURCES / "flowerctl.8"
AMBIGUOUS = ("100kbps", "100KBPS", "100kb", "100Kb", "100kb/s")
COMMANDS = ("run", "attach", "adopt", "status", "doctor", "test", "load", "unload")


def flowerctl(*arguments, **options):
    options.setdefault("stdout", subprocess.PIPE)
    command = [programs.flowerctl(), *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **options)


def long_options(text):
    return set(re.findall(r"--[a-z][a-z-]+", text))


def complete(line):
    script = f"""
        . /usr/share/bash-completion/bash_completion
        . {shlex.quote(str(SOURCES / "completion.bash"))}
        COMP_LINE=$1 COMP_POINT=${{#1}}
        shift
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _flowerctl
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    command = ["bash", "-c", script, "-", line, *line.split(" ")]
    return set(subprocess.run(command, capture_output=True, text=True).stdout.split())


def test_one_version_everywhere():
    version = re.match(r"flower \((.*?)\)", (ROOT / "debian/changelog").read_text())[1]
    assert flowerctl("--version").stdout == f"flowerctl {version}\n"


@pytest.mark.parametrize("arguments", [["--help"], ["-h"], ["run", "--help"]])
def test_help(arguments):
    result = flowerctl(*arguments)
    assert (result.returncode, result.stderr) == (0, "")
    assert all(re.search(rf"flowerctl {command}\s", result.stdout) for command in COMMANDS)


def test_output_that_cannot_be_written_is_a_failure():
    with open("/dev/full", "w") as full:
        assert flowerctl("--help", stdout=full).returncode == 1


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("", "name a command"),
        ("stat", "unknown command 'stat'"),
        ("'a\nb'", "unknown command 'a?b'"),
        ("status --fast", "unknown option '--fast'"),
        ("status -x", "unknown option '-x'"),
        ("status now", "status does not take 'now'"),
        ("status --cc flower", "status does not take --cc"),
        ("--json run", "run does not take --json"),
        ("status --interval 1ms", "from 100ms to 3600s"),
        ("status --interval 2", "from 100ms to 3600s"),
        ("run", "run needs a command"),
        ("run --", "run needs a command"),
        ("run --cc", "--cc needs a value"),
        ("run --cc ''", "1 to 15 characters"),
        ("run --cc sixteen_letters_", "1 to 15 characters"),
        ("run --summary= true", "name of a file"),
        *((f"run --max-rate={rate} true", "50kbit to 10Gbit") for rate in ("49kbit", "6k", "2G")),
        *((f"run --max-rate={rate} true", "100kbit or 100kB/s") for rate in AMBIGUOUS),
        ("run --max-rate 100000 true", "100000bit or 100000B/s"),
        ("run --user no-such-user true", "no such user"),
        ("doctor --rate 50M", "50Mbit or 50MB/s"),
        *((f"status --prometheus {other}", "neither") for other in ("--json", "--watch")),
        ("attach", "one unit"),
        ("attach --summary a.service", "attach does not take --summary"),
        *((f"adopt {pids}", "one process") for pids in ("", "2 3")),
        *((f"adopt -- {pid}", "above 1") for pid in ("''", "1", "-2", "2x", "4294967298")),
        *((f"load --target={time}", "1ms to 1000ms") for time in ("10", "0.4ms", "2s")),
        ("unload --target 5ms", "unload does not take --target"),
        ("doctor --rate 10Mbit", "--rate needs --rtt"),
        *((f"doctor --rate={rate}", "such as 50Mbit") for rate in ("x", "13GB/s", "1Mbit:")),
        *((f"doctor --rtt={rtt}", "such as 600ms") for rtt in ("-1s", "0s", "nans", "0x1s", "11s")),
        *((f"doctor --peer={peer}", "HOST:PORT") for peer in ("a", ":1", "a:", "a:65536", "::1")),
        (f"doctor --peer={'a' * 256}:22", "HOST:PORT"),
        *((f"test {hosts}", "needs one HOST") for hosts in ("", "a b")),
        *((f"test {host}", "HOST:PORT") for host in ("''", "a:", "a:0", "[::1", "[::1]x", "[]")),
        *((f"test --time={time} a", "from 4s to 600s") for time in ("3s", "601s", "40")),
    ],
)
def test_a_wrong_command_line_gets_one_line(line, reason):
    result = flowerctl(*shlex.split(line))
    assert (result.returncode, result.stdout) == (2, "")
    assert reason in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("megabytes", "rates"),
    [
        (15, "1Mbit|1 mbit/s|1000Kbps|1Mb/s|125kB/s|125KBps|125 kbytes/s|0.001GBIT"),
        (126, "1MiB/s|1024KiB|8Mibit|1M|1m|1024k|1Mi"),
    ],
)
def test_spellings_of_a_rate(megabytes, rates, tmp_path):
    """As the parser reads them, in the megabytes that two minutes would move."""
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "units.c"\n'
        'int main(int n, char **words) { printf("%.0f", parse_rate(words[1]).bps * 15e-6); }\n'
    )
    sources = [tmp_path / "main.c", SOURCES / "text.c"]
    compiler = ["gcc", "-D_GNU_SOURCE", f"-I{SOURCES}", f"-I{ROOT}", "-o", tmp_path / "parse"]
    subprocess.run([*compiler, *sources], check=True)
    for rate in rates.split("|"):
        assert int(subprocess.check_output([tmp_path / "parse", rate])) == megabytes, rate


def test_help_man_page_and_completion_have_the_same_options():
    source = (SOURCES / "options.c").read_text()
    parsed = re.findall(r'\{ "([a-z-]+)",\s+\w+_argument', source)
    options = {f"--{name}" for name in parsed}
    offered = [complete(f"flowerctl {words}--") for words in ("", *(f"{c} " for c in COMMANDS))]
    assert long_options(flowerctl("--help").stdout) == options
    page = re.sub("(iperf3|systemctl) .*", "", MAN_PAGE.read_text().replace("\\-", "-"))
    assert long_options(page) == options
    assert set.union(*offered) == options


def test_the_man_page_renders():
    result = subprocess.run(["man", "--warnings", "-l", MAN_PAGE], capture_output=True, text=True)
    assert result.stderr == "" and "EXIT STATUS" in result.stdout


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("flowerctl st", "status"),
        ("flowerctl run --cc re", "reno"),
        ("flowerctl run unam", "uname"),
        ("flowerctl run --cc flower -- unam", "uname"),
        ("flowerctl doctor --rtt 600ms --ra", "--rate"),
    ],
)
def test_completion(line, word):
    assert word in complete(line)


def test_it_needs_only_small_libraries():
    dynamic = subprocess.check_output(["readelf", "-d", programs.flowerctl()], text=True)
    assert set(re.findall(r"\[(lib\w+)\.so", dynamic)) == {"libbpf", "libc"}


def test_the_static_one_needs_none():
    headers = subprocess.check_output(["readelf", "-ld", programs.static_flowerctl()], text=True)
    assert "LOAD" in headers and "INTERP" not in headers and "NEEDED" not in headers
