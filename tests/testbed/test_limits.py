# SPDX-License-Identifier: GPL-2.0-only
"""Input past a limit is refused in one line, within a small allowance of CPU time and memory."""

import os
import subprocess

import pytest
from dumbbell import LAUNCHER, SMALL_LINK, made_up

from testbed import api
from testbed.run.backends import Backend

DAY = 'duration = "24h"\n[link]\npreset = "land"\n'
FLOW = '[[flow]]\ncc = "reno"\n'
# Ample for linear work on these inputs, and far too little for quadratic.
ALLOWANCE = "ulimit -t 15; ulimit -v 400000"


def launch(folder, *words, **env):
    command = ["sh", "-c", f'{ALLOWANCE}; exec "$@"', "sh", LAUNCHER, *words]
    return subprocess.run(command, cwd=folder, capture_output=True, env=os.environ | env)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (f'{DAY}{FLOW}[[change]]\nat = "1s"\nrate = "10Gbit"', "over 1 TB"),
        (f'{DAY}reverse.rate = "10Gbit"\n{FLOW}direction = "reverse"', "over 1 TB"),
        (f'{DAY}fade = {{every = "10s", min_rate = "1Gbit", max_rate = "2Gbit"}}\n{FLOW}', "1 TB"),
        (f'{DAY}[[flow]]\nkind = "udp"\nrate = "10Mbit"\npacket_size = "64B"', "over 1 TB"),
        (f'{DAY}{FLOW}direction = "reverse"\nsize = "1TB"\ncount = 2', "over 1 TB"),
        (f"repeats = 1000\n{DAY.replace('land', 'leo')}{FLOW}", "flows and changes"),
        (f'{DAY}bursts = "1ms"', "over 2000000 bursts"),
        (f'{DAY}[[flow]]\nkind = "web"\nevery = "1ms"', "over 20000 connections"),
        (f'{DAY}[[flow]]\nkind = "messages"\nsize = "1B"\nevery = "1ms"', "send fewer"),
        (DAY + (FLOW + 'size = "1kB"\n') * 20_000, "over 1000 flows"),
        (f'duration = "{"1" * 500_000}"', "has no unit"),
        (f'duration = "{"1" * 500_000},"', "is not a time"),
        (f'duration = "1{" " * 500_000},"', "is not a time"),
        (f"duration = {'1' * 500_000}x", "duration"),
        (f"{'a' * 500_000} = 1", "unknown key"),
        ("a." * 30_000 + "a = 1", "nested over 10 deep"),
        ("[" + '"a\\"" . ' * 30_000 + "a]", "nested over 10 deep"),
        ("x = {y = 1, " + "a." * 30_000 + "a = 1}", "nested over 10 deep"),
        (f'modules = ["~nosuchuser/x"]\n{DAY}', "no Kbuild"),
        (f'modules = ["{"x" * 5000}"]\n{DAY}', "no Kbuild"),
        ('[link]\nrtt = "1ms"\ntrace = "~nosuchuser/x"', "No such file"),
    ],
    ids=lambda text: text[-24:],
)
def test_refusal(text, complaint, tmp_path):
    (tmp_path / "s.toml").write_text(text)
    done = launch(tmp_path, "run", "s.toml", "--print-commands")
    (line,) = done.stderr.decode().splitlines()
    assert done.returncode == 2 and complaint in line and len(line) < 1000


def test_a_thousand_tables_are_parsed_within_the_allowance(tmp_path):
    flows = "".join(f'{FLOW}size = "1kB"\nstart = "{number}ms"\n' for number in range(1000))
    (tmp_path / "s.toml").write_text(f'link.preset = "land"\n{flows}')
    done = launch(tmp_path, "run", "s.toml", "--only-run", "2")
    assert done.stderr == b"--only-run: choose from 1 to 1\n"


@pytest.mark.parametrize(
    ("key", "content", "complaint"),
    [
        ("trace", b"", "is empty"),
        ("trace", b"\r\n \r\n", "is empty"),
        ("trace", b"1\n\n5\n4\n", "line 4: 4 is before 5"),
        ("trace", b"1\n2 3\n", "line 2: '2 3' is not a number"),
        ("trace", b"1\nnan\n", "line 2: 'nan' is not a number"),
        ("trace", b"0\n0\n", "ends at 0"),
        ("trace", b"60000\n", "200bit is out of range"),
        ("trace", b"1\n" * (17 << 20), "over 32 MiB"),
        ("delay_trace", b"", "is empty"),
        ("delay_trace", b"-1\n", "line 1: '-1' is not a number"),
        ("delay_trace", b"32349962\n", 'set the unit, like unit = "ns"'),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_trace_is_refused(key, content, complaint, tmp_path):
    (tmp_path / "t").write_bytes(content)
    link = {"preset": "land", key: "t"}
    with pytest.raises(api.ScenarioError, match=f"^mine: link.{key}: [^\n]*$") as caught:
        api.Experiment({"link": link}, "mine", tmp_path).jobs(Backend())
    assert complaint in str(caught.value)


def test_an_edited_trace_makes_results_stale(tmp_path):
    def key(content):
        (tmp_path / "t").write_text(content)
        document = {"link": {"trace": "t", "rtt": "1s"}}
        return api.Experiment(document, "mine", tmp_path).jobs(Backend())[0].key()

    assert key("1\n3\n4\n") != key("2\n3\n4\n")


def one_result(folder, name="plain"):
    document = {"name": name, "link": SMALL_LINK, "flow": [{"cc": "reno"}]}
    (job,) = api.Experiment(document).jobs(Backend())
    made_up(job, lambda *_: 1, folder=folder)
    return job


@pytest.mark.parametrize("words", [[], ["--csv"]])
def test_a_name_that_the_locale_cannot_spell(words, tmp_path):
    one_result(tmp_path, "caf\xe9")
    done = launch(
        tmp_path, "table", ".", *words, LC_ALL="C", PYTHONCOERCECLOCALE="0", PYTHONUTF8="0"
    )
    assert done.returncode == 0 and b"caf\\xe9" in done.stdout


@pytest.mark.parametrize("spoilt", [b"\0\0", b"99"], ids=["not-json", "still-json"])
def test_a_result_that_is_corrupt_in_the_middle_is_not_done(spoilt, tmp_path):
    job = one_result(tmp_path)
    assert job.is_done(tmp_path)
    path = tmp_path / job.file_name
    path.write_bytes(path.read_bytes().replace(b",125", b",1" + spoilt, 1))
    assert not job.is_done(tmp_path)
