# SPDX-License-Identifier: GPL-2.0-only
"""Scenario files and flags as people type them, and the complaints about the rest."""

import codecs
import re

import pytest
from dumbbell import EXAMPLES, cli, scenario_of

from testbed import api
from testbed.__main__ import parse_arguments
from testbed.cli import options
from testbed.guest import ROOT
from testbed.run.backends import Backend
from testbed.spec import units

GOOD = 'duration = "60s"\n[link]\nrate = "10Mbit"\nrtt = "600ms"\n[[flow]]\ncc = "cubic"\n'


def checked(path):
    jobs = api.load(path).jobs(Backend())
    for job in jobs:
        job.check()
    return [job.scenario for job in jobs]


def from_flags(line):
    given = parse_arguments(["run", *line.split()])
    (experiment,) = options.scenarios(given, given.files, {})
    return options.adjusted(experiment, given).jobs(Backend())


@pytest.mark.parametrize(
    ("quantity", "amount", "spellings"),
    [
        (units.bits_per_second, 1e7, "10Mbit|10 Mbit/s|10mbps|10MBIT|0.01Gbit|10_000 kbps|1e7bit"),
        (units.bits_per_second, 8e5, "100KBps|100kB/s|0.1 MB/S|100kbyte/s|800Kbps|0.8Mb/s"),
        (units.size_bytes, 2**20, "1M|1m|1024k|1Mi|8Mibit"),
        (units.seconds, 0.6, "0.6s|600ms| 600 MS |.6 seconds|600000µs|600\u00a0ms|0.01min"),
        (units.size_bytes, 2048, "2KiB|2.048 kB|2048 bytes"),
        (units.percent, 0.1, "0.1%|0.1 %"),
    ],
)
def test_spellings(quantity, amount, spellings):
    for spelling in spellings.split("|"):
        assert quantity(spelling) == pytest.approx(amount), spelling


@pytest.mark.parametrize(
    "flags",
    [
        *(f"--rate {rate}" for rate in ("10mbps", "10MBPS", "10M", "10mb/s", "10Mb")),
        *("--set link.rate=10mbps", "--sweep link.rate=1Mbit,10mbps", "--buffer 10Mb"),
    ],
)
def test_what_could_be_bits_or_bytes_is_refused(flags):
    with pytest.raises(api.ScenarioError, match=r'"10Mbit" or "10MB'):
        from_flags(f"--flow cubic {flags}")


def test_a_stored_rate_keeps_its_meaning(tmp_path, capsys):
    (tmp_path / "old.toml").write_text(GOOD.replace("10Mbit", "10mbps"))
    (job,) = from_flags(str(tmp_path / "old.toml"))
    assert job.scenario.link.forward.initial.rate_bps == 1e7
    assert '"10Mbit" or "10MB/s"' in capsys.readouterr().err


@pytest.mark.parametrize("spelling", ["500 packets", "500p", "600ms", "1 BDP", "750kB"])
def test_buffer_units(spelling):
    scenario = scenario_of({"link": {"preset": "geo", "buffer": spelling}})
    assert scenario.link.forward.buffer_packets == 500


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + GOOD.encode(),
        GOOD.replace("\n", "\r\n").encode(),
        GOOD.replace("\n", "\r").encode(),
        GOOD.encode("utf-16"),
        GOOD.upper().encode(),
        f"# caf\xe9\n{GOOD}".encode("cp1252"),
        GOOD.replace(" = ", "\xa0=\xa0").encode(),
        GOOD.encode() + b"\x1a",
    ],
    ids=["bom", "crlf", "cr", "utf-16", "capitals", "cp1252", "nbsp", "ctrl-z"],
)
def test_ways_of_saving(saved, tmp_path):
    (tmp_path / "plain.toml").write_text(GOOD)
    (tmp_path / "saved.toml").write_bytes(saved)
    assert checked(tmp_path / "saved.toml") == checked(tmp_path / "plain.toml")


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("rate", "rat", "link.rat: unknown key: did you mean rate?"),
        ('"10Mbit"', "10", 'link.rate: 10 has no unit: write it like "10Mbit"'),
        ('"10Mbit"', "10Mbit", 'line 3: rate: write it in plain quotes: rate = "10Mbit"'),
        ('"10Mbit"', "“10Mbit”", 'rate = "10Mbit"'),
        ("10Mbit", "10 mb/s", "link.rate: 10 mb/s could be bits or bytes"),
        ("10Mbit", "1,500 kbit", "link.rate: '1,500 kbit' is not a rate"),
        ("10Mbit", "1e999Mbit", "link.rate: 1e999Mbit is out of range: choose from 8kbit"),
        ("600ms", "-1ms", "link.rtt: -1ms is out of range"),
        ("60s", "1000h", "duration: 1000h is out of range: choose from 1s to 24h"),
        ('rate = "10Mbit"', "", "link.rate: missing: add a line like"),
        ("rtt", 'RATE = "1Mbit"\nrtt', "this is set twice"),
        ("rtt", 'delay = "1ms"\nrtt', "link.delay: rtt already gives the delay"),
        ("rtt", 'buffer = "1e9 packets"\nrtt', "link.buffer: 1e9 packets is 1000000000 packets"),
        ("rtt", 'queue = "fqcodel"\nrtt', "link.queue: 'fqcodel' is unknown: did you mean fq_"),
        ("rtt", 'queue_options = "a\\nb"\nrtt', "link.queue_options: 'a\\nb' is not for tc"),
        ("cubic", "qubic", "flow.qubic.cc: no controller qubic here: did you mean cubic?"),
        ("cubic", "$(id)", "flow.1.cc: '$(id)' is not a name"),
        ("[[flow]]", "[flow]", "flow: must be a list of tables: start each with [[flow]]"),
        ("cc", "count = 201\ncc", "flow.1.count: that makes over 200 flows at once"),
        ("cc", 'start = "61s"\ncc', "flow.1.start: 61s is out of range: choose from 0s to 60s"),
        ("cc", 'start = "9s"\nstop = "8s"\ncc', "flow.1.start: a flow would not start before"),
        ("cc", 'direction = "reverse"\ncc', "flow.1.direction: nothing would limit this flow"),
        ("cc", 'kind = "fetch"\ncc', "flow.1.size: missing"),
        ("[link]", "format = 2\n[link]", "format: this testbed reads format 1"),
        ("[link]", 'modules = "nowhere"\n[link]', "nowhere has no Kbuild or Makefile"),
        ("[link]", 'parameters."../x.y" = 1\n[link]', "parameters.../x.y: cannot be set"),
        ("[link]", 'change = [{at = "1s"}]\n[link]', "change.1: changes nothing"),
        ("[link]", 'measure.use.flows = "x"\n[link]', "measure.use.flows: 'x' is unknown"),
        ("[link]", 'sweep.link.rate = "1Mbit"\n[link]', "sweep.link.rate: give a list"),
        ("[link]", 'sweep.link.rate = ["1Mbit", 2]\n[link]', "link.rate: 2 has no unit"),
        ("[link]", 'sweep.flow.2.cc = ["reno"]\n[link]', "flow.2.cc: there is no 2"),
        ("[link]", f"repeats = 1000\nsweep.seed = {[*range(101)]}\n[link]", "split the sweep"),
        ("[link]", "#" * (1 << 20), "over 1 MiB"),
    ],
    ids=lambda text: text[:24],
)
def test_complaint_is_one_line_with_file_key_and_fix(old, new, complaint, tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(GOOD.replace(old, new, 1))
    with pytest.raises(api.ScenarioError) as caught:
        checked(path)
    assert complaint in str(caught.value)
    assert re.fullmatch(f"{path}: .*", str(caught.value))


@pytest.mark.parametrize("odd", [[], [[]], {"a": {}}, True, -1, float("nan"), "", "\n", 10**30])
def test_no_value_anywhere_raises_another_error(odd):
    paths = "seed repeats sample trace name link link.reverse link.handover probe probe.every flow"
    paths += " change measure measure.use measure.use.flows measure.use.at_least parameters sweep"
    paths += " sysctl sysctl.near setup setup.near modules link.preset link.buffer link.queue"
    paths += " flow.1.name flow.1.dscp flow.1.count flow.1.extra_delay flow.1.active"
    base = api.Experiment({"link": {"preset": "leo"}, "flow": [{"cc": "reno"}]})
    complaints = []
    for path in paths.split():
        try:
            base.set({path: odd}).jobs(Backend())
        except api.ScenarioError as error:
            complaints.append(str(error))
    assert len(complaints) > len(paths.split()) / 2
    assert not [complaint for complaint in complaints if "\n" in complaint]


def test_one_bad_file_stops_all_before_anything_boots(tmp_path):
    (tmp_path / "good.toml").write_text(GOOD)
    (tmp_path / "bad.toml").write_text(GOOD + "[parameters]\ntcp_ledbat.target = 5\n")
    done = cli("run", "good.toml", "bad.toml", cwd=tmp_path, status=2)
    assert done.stderr.endswith(
        "bad.toml: parameters.tcp_ledbat.target: unknown: did you mean tcp_ledbat.target_ms?\n"
    )
    assert not (tmp_path / "results").exists()


def test_flags_alone():
    (job,) = from_flags("--link geo --flow flower --flow 2xcubic@60-240")
    assert (job.scenario.link.rtt_s, job.scenario.link.forward.initial.rate_bps) == (0.6, 1e7)
    spans = [(flow.name, flow.start_s, flow.stop_s) for flow in job.scenario.flows]
    assert spans == [("flower", 0, 300), ("cubic.1", 60, 240), ("cubic.2", 60, 240)]


def test_variants_do_not_overwrite_each_others_results():
    extras = ["", "@5", " --rate 1Mbit", " --set link.loss=1%", " --param a.b=1", " --seed 2"]
    names = {from_flags(f"--flow reno{extra}")[0].file_name for extra in extras}
    assert len(names) == len(extras)


def test_sweep_and_repeats_multiply():
    jobs = from_flags("--flow reno --sweep link.rate=1Mbit,2Mbit --repeats 2 --seed 7")
    runs = [(job.scenario.link.forward.initial.rate_bps, job.scenario.seed) for job in jobs]
    assert runs == [(1e6, 7), (2e6, 7), (1e6, 8), (2e6, 8)]


def test_the_seed_fixes_handovers_and_starts():
    flow = {"cc": "reno", "start_jitter": "1s"}
    first, again, other = (
        scenario_of({"link": {"preset": "leo"}, "flow": [flow], "seed": seed}) for seed in (1, 1, 2)
    )
    assert first == again
    assert first.link != other.link and first.flows != other.flows
    assert [then.at_s for then in first.link.forward.timeline[:3]] == [0, 15, 30]
    assert all(8e6 <= then.rate_bps <= 25e6 for then in first.link.forward.timeline)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_examples_are_valid(path):
    assert checked(path)[0].flows


def test_the_manuals_example_is_valid(tmp_path):
    example = re.findall(
        r"```toml\n(.*?)```", (ROOT / "docs/reference/scenarios.md").read_text(), re.S
    )
    whole, settings, gateway, sweep = example
    tables = f"{gateway}{whole}{settings}[sweep]"
    (tmp_path / "all.toml").write_text(sweep.replace("[sweep]", tables))
    assert len(checked(tmp_path / "all.toml")) == 40
