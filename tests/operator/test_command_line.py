# SPDX-License-Identifier: GPL-2.0-only
"""flowerctl's command line, man page and completion.  Nothing here reaches the kernel."""

import json
import re
import shlex
import subprocess

import programs
import pytest

from testbed.guest import ROOT
from testbed.guest.flowerctl import SOURCES

MAN_PAGE = SOURCES / "flowerctl.8"
AMBIGUOUS = ("100kbps", "100KBPS", "100kb", "100Kb", "100kb/s")
COMMANDS = "run attach adopt gateway list set pause resume detach status doctor test load unload"
FOLDERS = re.search(r"FOLDERS := (.*)", (SOURCES / "Makefile").read_text())[1].split()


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
    env = {"PATH": f"{programs.flowerctl().parent}:/usr/bin:/bin"}
    return set(subprocess.run(command, capture_output=True, text=True, env=env).stdout.split())


@pytest.mark.parametrize("word", ["--help", "-h", "help"])
def test_help(word):
    result = flowerctl(word)
    assert (result.returncode, result.stderr) == (0, "")
    assert re.findall(r"(?m)^  (\w+) ", result.stdout) == [*COMMANDS.split(), "help"]
    assert flowerctl("help", "run").stdout == flowerctl("run", "-h").stdout != result.stdout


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
        ("status --interval 2h", "from 100ms to 3600s"),
        ("help me", "unknown command 'me'"),
        *((f"run --name {name} true", "no slash") for name in ("''", "a/b", "a" * 128)),
        *(
            (f"{command} {jobs}", "one job")
            for command in ("pause", "resume")
            for jobs in ("", "a b")
        ),
        ("set night", "something to change"),
        ("set night --cc reno", "set does not take --cc"),
        ("set night --max-rate 8:00,1M,2M", "give a rate"),
        *((f"run --max-rate {at},1M true", "00:00 to 23:59") for at in ("8", "24:00", "8:5", "")),
        ("run --max-rate 'Mo-08:00,1M' true", "'Mo' is no day"),
        ("run --max-rate '08:00,1M 8:00,off' true", "two entries begin at 08:00"),
        ("run --max-rate '08:00,1M 09:00' true", "give a rate"),
        ("run --max-rate '08:00,0' true", "50kbit to 10Gbit"),
        (
            f"run --max-rate '{' '.join(f'{n % 24}:{n // 24:02},1M' for n in range(65))}' a",
            "up to 64",
        ),
        *((f"run --budget {size} true", "2GB/day") for size in ("2GB", "2GB/week", "/", "''")),
        *((f"run --budget {size}/day true", "in bytes") for size in ("5", "1kB", "-1GB", "9Gbit")),
        ("run --metered yes true", "pause or ignore"),
        *((f"run --lan {net} true", "prefixes such as") for net in ("home", "10.0.0.0/33", "::/")),
        *((f"gateway {only}", "needs --from") for only in ("", "--except-port 22")),
        ("gateway --from nas", "an address or a prefix"),
        ("gateway --mac 02:00:00", "such as 02:00"),
        ("gateway --interface 'a\"b'", "name of an interface"),
        *((f"gateway --port {port}", "a port or a range") for port in ("0", "9-8", "65536", "''")),
        (f"gateway --port {','.join(map(str, range(1, 66)))}", "up to 64"),
        ("gateway --port 1 --max-connections 0", "from 1 to 100000"),
        ("gateway --config /absent", "No such file"),
        ("gateway --config /dev/zero", "64 KiB"),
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
        *((f"test --time={time} a", "from 4s to 600s") for time in ("3s", "601s", "11min")),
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
def test_spellings_of_a_rate(megabytes, rates):
    """As the parser reads them, in the megabytes that two minutes would move."""
    for rate in rates.split("|"):
        assert round(float(ask("rate", rate)) * 15e-6) == megabytes, rate


def ask(*question):
    return subprocess.check_output([programs.parser(), *question], text=True).strip()


def test_spellings_of_a_size():
    for size, texts in (2e9, "2GB|2 gb|2000MB|2000000000B|0.002TB"), (2 << 30, "2G|2GiB|2048m"):
        assert {float(ask("size", text)) for text in texts.split("|")} == {size}


@pytest.mark.parametrize(
    ("timetable", "caps"),
    [
        ("500 kbit", {"0 00:00": "500 500"}),
        ("1M:off", {"3 12:00": "8389 0"}),
        # rclone's own examples
        (
            "08:00,512k 12:00,10M 13:00,512k 18:00,30M 23:00,off",
            {"1 07:59": "0 0", "1 08:00": "4194 4194", "6 22:59": "251658 251658"},
        ),
        (
            "Mon-00:00,512 Fri-23:59,10M Sat-10:00,1M Sun-20:00,off",
            {"3 09:00": "4194 4194", "6 09:59": "83886 83886", "0 19:00": "8389 8389"},
        ),
        ("Mon-00:00,512 12:00,1M Sun-20:00,off", {"1 11:00": "4194 4194", "2 01:00": "8389 8389"}),
        (
            " 8:00, 100 kbit:1Mbit;saturday-08:00,PAUSE\n",
            {"5 08:00": "100 1000", "6 08:00": "pause"},
        ),
    ],
)
def test_timetables(timetable, caps):
    """By weekday from Sunday and time, the kbit/s up and down."""
    assert {when: ask("timetable", timetable, when) for when in caps} == caps


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ('é漢😀"\\\n\x7f'.encode(), 'é漢😀"\\\n\x7f'),
        *(
            (raw, raw.decode("latin-1"))
            for raw in (b"\xe9", b"\xc0\xaf", b"\xed\xa0\x80", b"\xe6\xbc")
        ),
    ],
)
def test_json_is_utf8_whatever_the_name(name, text):
    assert json.loads(ask("json", name)) == {"version": 1, "list": [text, None]}


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("status --interval 5 --json --prometheus", "neither"),
        ("test a --only SEND --time 1min b", "needs one HOST"),
        ("adopt 1 --max-rate 1M", "above 1"),
    ],
)
def test_options_as_people_type_them_get_as_far_as_the_next_fault(line, reason):
    assert reason in flowerctl(*line.split()).stderr


@pytest.mark.parametrize("words", ["night.json -- true", "night.json true", "night -- true"])
def test_the_summarys_file_may_follow_a_space(words, tmp_path):
    flowerctl("run", "--cc=", "--summary", *words.split(), cwd=tmp_path)
    assert json.loads((tmp_path / words.split()[0]).read_text())["name"] == "true"
    flowerctl("run", "--cc=", "--summary", "true", "--", "a", cwd=tmp_path)
    assert len(list(tmp_path.iterdir())) == 1


def test_a_gateways_file_as_people_type_it(tmp_path):
    """Each line is taken, up to the last."""
    lines = [
        *("\ufeff# hosts", "", "from = 10.0.9.1, fd00::/8  # the NAS", "  --mac 02-00-5E-10-00-01"),
        *(
            "Except_Port=22",
            "refuse-quic",
            "no-mark = no",
            'max-rate = "8:00,1M 19:00,off"',
            "from",
        ),
    ]
    (tmp_path / "conf").write_text("\r\n".join(lines))
    result = flowerctl("gateway", "--config", tmp_path / "conf")
    assert result.returncode == 2 and f"conf:{len(lines)}: from needs a value" in result.stderr
    shipped = (ROOT / "packaging/gateway.conf").read_text()
    (tmp_path / "conf").write_text(re.sub(r"(?m)^#(?=\w)", "", shipped) + "fro = 1")
    assert "unknown setting 'fro'" in flowerctl("gateway", "--config", tmp_path / "conf").stderr


@pytest.mark.parametrize("command", COMMANDS.split())
def test_help_man_page_and_completion_have_the_same_options(command):
    options = long_options(
        " ".join(re.findall(r"(?m)^  (--\S+)", flowerctl("help", command).stdout))
    )
    assert complete(f"flowerctl {command} --") == options
    page = MAN_PAGE.read_text().replace("\\-", "-")
    synopsis, described = re.search(r"(?s)SH SYNOPSIS(.*?)\.SH.*SH OPTIONS(.*?)\.SH", page).groups()
    (usage,) = [
        part for part in synopsis.split("\\fBflowerctl ") if re.match(rf"{command}\b", part)
    ]
    terms = re.search(r"(?s)The\n\.I TERMS\nare(.*?)\.\n", page)[1] * ("TERMS" in usage)
    assert long_options(usage + terms) | {"--debug", "--help", "--version"} == options
    assert options <= long_options(" ".join(re.findall(r"\.TP\n(.*)", described)))


def test_each_folder_uses_only_those_before_it():
    assert not list(SOURCES.glob("*.c"))
    for number, folder in enumerate(FOLDERS):
        text = "".join(path.read_text() for path in (SOURCES / folder).glob("*.[ch]"))
        assert set(re.findall(r'#include "(\w+)/', text)) <= {"bpf", *FOLDERS[: number + 1]}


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
        ("flowerctl set night --metered p", "pause"),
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


@pytest.mark.parametrize(
    ("stalled_percent", "change_bytes", "word"),
    [(45, 9000, "receive_window"), (45, -9000, "receive_window"), (45, 0, "link"), (5, 9, "link")],
)
def test_a_slow_reader_is_the_limit_also_just_after_a_cut(stalled_percent, change_bytes, word):
    assert ask("limit", str(stalled_percent), str(change_bytes)) == word


@pytest.mark.parametrize(("witnesses", "word"), [(0, "link"), (3, "link"), (4, "yielding")])
def test_a_dip_in_a_rivals_queue_is_outvoted_by_those_who_wait(witnesses, word):
    assert ask("verdict", str(witnesses)) == word
