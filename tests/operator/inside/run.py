# SPDX-License-Identifier: GPL-2.0-only
"""flowerctl run, on the loopback interface of a guest whose modules are not yet loaded."""

import os
import pwd
import select
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from .tools import (
    CGROUPS,
    PATIENCE_S,
    TOS_LE,
    assert_flowerctl_is_gone,
    attempt,
    controller_of,
    is_loaded,
    run,
    running,
    under_sudo,
    wait_for,
)
from .wire import Wire

RUN = ("flowerctl", "run")
BACKGROUND = ("flower", {TOS_LE})
OWN_TOS = 0x20  # probe.go's


def listen(host):
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, 0), family=family)
    listener.settimeout(PATIENCE_S)
    return listener


def observe(peer, wire):
    """The controller that the probe reports, and the marks on its packets."""
    with peer:
        port = peer.getpeername()[1]
        return peer.recv(17, socket.MSG_WAITALL).strip(b"\0").decode(), wire.marks_from(port)


def connecting(prefix, host="127.0.0.1", *mood):
    with Wire() as wire, listen(host) as listener:
        address = f"[{host}]:{listener.getsockname()[1]}"
        run(*prefix, "probe", "connect", address, *mood)
        return observe(listener.accept()[0], wire)


def accepting(prefix, bound, host, *mood):
    with Wire() as wire, running(*prefix, "probe", "accept", f"{bound}:0", *mood) as probe:
        return observe(socket.create_connection((host, int(probe.stdout.readline()))), wire)


def assert_refused(reason, *command, **options):
    result = attempt(*command, "--", "echo", "ran", **options)
    assert (result.returncode, result.stdout) == (125, "")
    assert reason in result.stderr and result.stderr.count("\n") == 1


def read_line(stream):
    assert select.select([stream], [], [], PATIENCE_S)[0]
    return stream.readline()


def check_without_cgroups_the_command_does_not_run():
    run("umount", CGROUPS)
    try:
        assert_refused("cgroup v2 is not mounted", *RUN)
    finally:
        run("mount", "-t", "cgroup2", "none", CGROUPS)


def check_the_module_is_loaded_and_held():
    run("modprobe", "-r", "tcp_ledbat")
    with running(*RUN, "--cc", "ledbat", "sh", "-c", "echo; exec sleep 999") as command:
        command.stdout.readline()
        assert is_loaded("tcp_ledbat")
        assert "in use" in attempt("rmmod", "tcp_ledbat").stderr
    wait_for(lambda: attempt("rmmod", "tcp_ledbat").returncode == 0)


def check_the_probe_is_static_and_ordinary_by_itself():
    assert "not a dynamic" in attempt("sh", "-c", 'ldd "$(command -v probe)"').stderr
    assert connecting(()) == ("cubic", {0})
    assert connecting((), "::1", "stubborn") == ("reno", {OWN_TOS})


def check_connecting():
    for host in ("127.0.0.1", "::1"):
        assert connecting(RUN, host) == BACKGROUND
        assert connecting(RUN, host, "stubborn") == BACKGROUND


def check_accepting():
    for bound, host in (("127.0.0.1", "127.0.0.1"), ("[::1]", "::1")):
        assert accepting(RUN, bound, host) == BACKGROUND
        assert accepting(RUN, bound, host, "stubborn") == BACKGROUND


def check_accepting_ipv4_on_an_ipv6_socket():
    assert accepting(RUN, "", "127.0.0.1") == BACKGROUND
    assert accepting(RUN, "", "127.0.0.1", "stubborn") == BACKGROUND


def check_grandchildren():
    as_child = ("sh", "-c", '"$@"; true', "-")
    assert connecting((*RUN, *as_child, "setsid", *as_child)) == BACKGROUND


def check_another_controller_without_the_mark():
    prefix = (*RUN, "--cc", "ledbat", "--no-mark", "--")
    assert connecting(prefix) == ("ledbat", {0})
    assert connecting(prefix, "127.0.0.1", "stubborn") == ("ledbat", {OWN_TOS})


def check_an_inner_run_can_only_tighten():
    assert connecting((*RUN, *RUN, "--cc", "cubic", "--no-mark")) == BACKGROUND
    assert connecting((*RUN, "--cc", "ledbat", "--no-mark", *RUN)) == BACKGROUND


def check_other_processes_are_left_alone():
    with running(*RUN, "sh", "-c", "echo; exec sleep 999") as command:
        command.stdout.readline()
        assert connecting(()) == ("cubic", {0})


def check_other_options_work_and_mptcp_is_refused():
    assert run(*RUN, sys.executable, "-S", Path(__file__).with_name("sockets.py")) == "done\n"


def check_an_inherited_socket():
    with listen("127.0.0.1") as listener, socket.create_connection(listener.getsockname()) as sock:
        run(*RUN, "true", stdin=sock)
        assert controller_of(sock) == "flower"
        assert sock.getsockopt(socket.IPPROTO_IP, socket.IP_TOS) == TOS_LE
        assert_refused("cannot hold the inherited", *RUN, "--max-rate", "1Mbit", stdin=sock)


def check_adopting_a_connection():
    with listen("127.0.0.1") as listener, socket.create_connection(listener.getsockname()) as sock:
        with running("sleep", 999, stdin=sock) as process:
            run("flowerctl", "adopt", process.pid)
        assert controller_of(sock) == "flower"


def check_under_ip_netns_exec():
    run("ip", "netns", "add", "empty")
    assert "/flower-" in run("ip", "netns", "exec", "empty", *RUN, "cat", "/proc/self/cgroup")


def check_a_routes_controller_gives_way():
    run("ip", "route", "add", "local", "127.1.0.1", "dev", "lo", "congctl", "reno")
    assert connecting(RUN, "127.1.0.1") == BACKGROUND


def check_a_locked_route_is_reported_and_crawls():
    run("ip", "route", "add", "local", "127.1.0.2", "dev", "lo", "congctl", "lock", "reno")
    with listen("127.1.0.2") as listener:
        port = listener.getsockname()[1]
        script = f"exec >/dev/tcp/127.1.0.2/{port}; head -c 1M /dev/zero; exec sleep 999"
        with running(*RUN, "bash", "-c", script, stderr=subprocess.PIPE) as command:
            with listener.accept()[0] as peer:
                peer.recv(1 << 20, socket.MSG_WAITALL)
                assert " cwnd:2 " in (details := run("ss", "-ti", f"dport = {port}")), details
            assert f"port {port} cannot use 'flower'" in read_line(command.stderr)


def check_a_command_that_leaves_its_cgroup_is_reported():
    script = f"echo 0 >{CGROUPS}/cgroup.procs; exec sleep 999"
    with running(*RUN, "sh", "-c", script, stderr=subprocess.PIPE) as command:
        assert "NOT in the background" in read_line(command.stderr)


def check_streams_arguments_and_status_pass_through():
    script = 'cat; printf "%s|" "$@" >&2; exit 42'
    result = attempt(*RUN, "sh", "-c", script, "-", "--json", "a b", "", "$HOME", input="in\n")
    assert (result.returncode, result.stdout, result.stderr) == (42, "in\n", "--json|a b||$HOME|")


def check_the_command_inherits_what_it_would_have():
    # Not through the shell, which blocks every signal for a moment when it starts a child.
    signals = ("grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status")
    for command in (signals, ("sh", "-c", "ls /proc/$$/fd; ulimit -a; pwd; env")):
        assert run("nohup", *RUN, *command) == run("nohup", *command)
    assert run(*RUN, "sh", "-c", "exec cat /proc/$$/task/$$/children") == ""


def check_signals_pass_through():
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        with running(*RUN, "sh", "-c", "echo $$; exec sleep 999") as command:
            assert int(command.stdout.readline()) == command.pid
            command.send_signal(number)
            assert command.wait() == -number


def check_a_command_that_cannot_start():
    assert attempt(*RUN, "no-such-command").returncode == 127
    assert attempt(*RUN, "/etc/passwd").returncode == 126


def check_the_command_runs_as_the_caller_of_sudo():
    user = pwd.getpwnam("nobody")
    sudo = under_sudo()
    script = "id; echo $HOME $USER $SUDO_UID; grep CapPrm /proc/self/status"
    identity, variables, capabilities = run(*RUN, "sh", "-c", script, env=sudo).splitlines()
    assert identity == run("id", "nobody").strip()
    assert variables == f"{user.pw_dir} nobody"
    assert int(capabilities.split()[1], 16) == 0

    for uid in ("", "-1", "4294967295", "1x", "54321"):
        assert_refused("SUDO_UID", *RUN, env={**sudo, "SUDO_UID": uid})


def check_a_script_under_sudo_keeps_root():
    assert run(*RUN, "id", "-un", env=under_sudo("/usr/local/sbin/nightly.sh -v")) == "root\n"
    assert run(*RUN, "--user", "root", *RUN, "id", "-un", env=under_sudo()) == "root\n"
    assert run(*RUN, "--user", "65534", "sh", "-c", "id -un; echo $USER") == "nobody\n" * 2
    assert_refused("only root can run a command as", *RUN, "--user", "root", user="nobody")


def check_what_cannot_take_effect_does_not_run():
    assert_refused("use sudo", *RUN, user="nobody")
    assert_refused("no controller 'absent'", *RUN, "--cc", "absent")
    assert_refused("BPF may not select 'cdg'", *RUN, "--cc", "cdg")
    assert_refused("refused the BPF", "setpriv", "--bounding-set=-bpf,-sys_admin", *RUN)
    read_only = f'mount -o remount,bind,ro {CGROUPS} && exec "$@"'
    assert_refused("cannot create a cgroup", "unshare", "-m", "sh", "-c", read_only, "-", *RUN)


def check_attach_works_only_within_its_unit():
    result = attempt("flowerctl", "attach", "backup.service")
    assert result.returncode == 1 and "ExecCondition" in result.stderr
    assert connecting(()) == ("cubic", {0})


def check_a_daemon_stays_in_the_background():
    os.mkfifo("/tmp/go")
    with Wire() as wire, listen("127.0.0.1") as listener:
        later = f"cat /tmp/go; probe connect 127.0.0.1:{listener.getsockname()[1]}"
        run(*RUN, "sh", "-c", f"({later}) >/dev/null 2>&1 &")
        time.sleep(1)
        Path("/tmp/go").write_text("")
        assert observe(listener.accept()[0], wire) == BACKGROUND


def check_nothing_is_left_behind():
    assert_flowerctl_is_gone()
