# SPDX-License-Identifier: GPL-2.0-only
"""The modules build, without a warning, in each way and for each kernel that we name.

test_lint.py has W=1 and sparse on the two stock kernels.
"""

import re
import shutil
import subprocess

import pytest

from testbed.guest import ROOT, Guest, build_modules, debian, get_kernel
from testbed.guest.errors import run_tool, tool_environment
from testbed.guest.kernels import FOREIGN
from testbed.guest.modules import copy_sources, source_files
from tests.selftests.lib.controllers import MODULES

OPTIONS = re.findall(r"^config (\w+)", (ROOT / "Kconfig").read_text(), re.MULTILINE)
# Where the modules cannot differ, one will do.
ONLY_FLOWER = [f"CONFIG_{option}=n" for option in OPTIONS if option != "TCP_CONG_FLOWER"]


@pytest.fixture
def checkout(tmp_path):
    """What make reads, and nothing that it has made."""
    folder = tmp_path / "checkout"
    copy_sources(ROOT, folder)
    shutil.copy(ROOT / "dkms.conf", folder)
    for name in ("packaging", "tools"):
        shutil.copytree(ROOT / name, folder / name)
    return folder


def make(folder, *arguments):
    command = ["make", "--silent", "-C", folder, *arguments]
    return subprocess.run(command, env=tool_environment(), capture_output=True, text=True)


def assert_clean(done):
    # Debian's headers come without the vmlinux that BTF needs, and name their own compiler.
    noise = r"Skipping BTF|warning: the compiler differs|  The kernel was built|  You are using"
    complaints = [line for line in done.stderr.splitlines() if not re.match(noise, line)]
    assert not complaints and done.returncode == 0, done.stderr


def built(folder, suffix=".ko"):
    return sorted(path.stem for path in folder.glob(f"tcp_*{suffix}"))


def test_plain_make_builds_for_the_running_kernel(checkout):
    # A compiler is slow in a guest, and flowerctl has tests of its own.
    (checkout / "tools/flowerctl/Makefile").write_text("all:\n%:\n\t@:\n")
    script = 'cd "$0" && make -s "$@" && insmod tcp_flower.ko && sysctl -a -r available_cong'
    command = ["sh", "-c", script, checkout, "ARCH=um", *ONLY_FLOWER]
    assert "flower" in Guest(modules="none").run(command, check=True).stdout.split()


def test_missing_headers_are_named(checkout):
    done = make(checkout, "KDIR=/nowhere")
    assert done.returncode and "No kernel headers in /nowhere" in done.stderr


@pytest.mark.parametrize("name", ["6.1-rt", "6.12-rt"])
def test_make_with_kdir_and_make_clean(name, checkout):
    before, sources = set(checkout.rglob("*")), set(source_files(checkout))
    assert_clean(make(checkout, f"KDIR={get_kernel(name).build}", "W=1", "modules"))
    assert built(checkout) == MODULES
    assert_clean(make(checkout, "clean"))
    assert set(checkout.rglob("*")) <= before
    assert set(source_files(checkout)) == sources


@pytest.mark.parametrize("name", FOREIGN)
def test_the_kernels_own_make_for_another_architecture(name, checkout):
    """On i386 modpost refuses a 64-bit division, whose helper the kernel lacks."""
    kernel = get_kernel(name)
    assert_clean(make(kernel.build, *kernel.make_arguments, f"M={checkout}", "W=1", "modules"))
    assert built(checkout) == MODULES
    machine = "Intel 80386" if "i386" in name else "AArch64"
    assert machine in run_tool("readelf", "--file-header", checkout / "tcp_flower.ko")


def test_only_flower_can_allocate_and_only_from_its_caches():
    """All that they need of the kernel beyond tracing, parameters and registration."""
    harmless = re.compile(
        r".*(trace|perf|bpf|param|congestion_control|stack_chk|x86_|preempt|rcu|fentry|ubsan).*"
        r"|_ctype|sysfs_streq|sprintf|_printk|mem(set|cpy|move)|jiffies|_*cpu_\w+|\w*pcpu_hot|this_cpu_off"
        r"|int_sqrt\w*|minmax_\w+|get_random_\w+|_+get_random_\w+|\w*fortify\w*"
    )
    for module in build_modules(get_kernel("6.12")):
        imports = run_tool("nm", "--undefined-only", "--just-symbols", module).split()
        assert "tcp_register_congestion_control" in imports
        others = {name for name in imports if not harmless.fullmatch(name)}
        paths = r"_*kmem_cache_.*|rb_.*|_raw_spin_.*_bh|__list_.*|memcmp|ktime_get|dst_release"
        hook = r"\w*delayed_work\w*|system\w*_wq|strcmp"
        from_cache = {name for name in others if re.fullmatch(f"{paths}|{hook}", name)}
        assert others == from_cache
        assert bool(from_cache) == (module.stem == "tcp_flower")


def mirror(source, target, *own):
    """A tree of links, in which the folders on the way to `own` are real."""
    target.mkdir()
    for entry in source.iterdir():
        if own and entry.name == own[0]:
            mirror(entry, target / entry.name, *own[1:])
        else:
            (target / entry.name).symlink_to(entry)


def rewrite(link, change):
    text = link.read_text()
    assert change(text) != text
    link.unlink()
    link.write_text(change(text))


def test_clang_in_a_kernel_tree_through_kconfig(tmp_path):
    tree, out = tmp_path / "linux", tmp_path / "out"
    ipv4 = tree / "net/ipv4"
    mirror(debian.kernel_source(), tree, "net", "ipv4")
    rewrite(tree / "Makefile", lambda text: text + "\n")  # it finds the tree by its own real path
    copy_sources(ROOT, ipv4 / "flower")
    rewrite(ipv4 / "Kconfig", lambda text: text + 'source "net/ipv4/flower/Kconfig"\n')
    rewrite(ipv4 / "Makefile", lambda text: text + "obj-y += flower/\n")

    # Built in and as modules, by turns
    ours = [f"CONFIG_{option}={'ym'[i % 2]}" for i, option in enumerate(OPTIONS)]
    needed = ("64BIT", "MODULES", "NET", "INET", "FTRACE", "ENABLE_DEFAULT_TRACERS")
    wanted = tmp_path / "wanted.config"
    wanted.write_text("".join(f"{line}\n" for line in [*ours, *(f"CONFIG_{o}=y" for o in needed)]))
    arguments = (f"O={out}", "CC=clang")
    assert_clean(make(tree, *arguments, f"KCONFIG_ALLCONFIG={wanted}", "allnoconfig"))
    assert {*ours, "CONFIG_CC_IS_CLANG=y"} <= set((out / ".config").read_text().splitlines())
    assert_clean(make(tree, *arguments, "W=1", "net/ipv4/flower/"))
    # Only Kbuild's obj-m lines make a module of an object.
    commands = [path.read_text() for path in out.glob("net/ipv4/flower/**/.tcp_*.o.cmd")]
    is_module = [" -DMODULE " in command for command in commands if " -c " in command]
    assert sorted(is_module) == sorted(line.endswith("=m") for line in ours)


def build_with_changed_tcp_h(tmp_path, checkout, change):
    """Against 6.1's headers, as another kernel would have them."""
    build = get_kernel("6.1").build
    common = next(build.parent.glob("*-common"))
    mirror(common, tmp_path / "common", "include", "net")
    rewrite(tmp_path / "common/include/net/tcp.h", change)
    rewrite(tmp_path / "common/Makefile", lambda text: text + "\n")
    mirror(build, tmp_path / "build")
    rewrite(tmp_path / "build/Makefile", lambda _: f"include {tmp_path}/common/Makefile\n")
    return make(checkout, f"KDIR={tmp_path}/build", *ONLY_FLOWER, "modules")


@pytest.mark.parametrize("field", ["last_end_seq", "delivered_ce"])
def test_a_kernel_that_is_too_old_gets_a_plain_error(field, tmp_path, checkout):
    done = build_with_changed_tcp_h(
        tmp_path, checkout, lambda text: re.sub(rf"\t[su]32 +{field};", "", text)
    )
    assert done.returncode
    assert "This kernel is too old" in re.search(r"error: .*", done.stderr)[0]


def test_a_kernel_without_the_cwnd_accessors(tmp_path, checkout):
    def rename(text):
        return re.sub(r"\btcp_snd_cwnd(_set)?\(", r"other_cwnd\1(", text)

    assert_clean(build_with_changed_tcp_h(tmp_path, checkout, rename))


def test_a_kernel_with_a_callback_for_the_start_of_sending(tmp_path, checkout):
    """cwnd_event is taken away, since a module that went on using it would still compile."""

    def split(text):
        text = re.sub(r"(cwnd_event\)?\([^,)]*), [^)]*", r"\1", text)  # the second parameter
        return re.sub(r"\bcwnd_event\b", "cwnd_event_tx_start", text)

    assert_clean(build_with_changed_tcp_h(tmp_path, checkout, split))
