# SPDX-License-Identifier: GPL-2.0-only
"""flower and its sender compile for BPF, which has no signed division and no library."""

import sysconfig

from tests.unit.toolchain import ROOT, UNIT, run


def compile_for_bpf(source, folder):
    headers = f"/usr/include/{sysconfig.get_config_var('MULTIARCH')}"
    flags = ["-target", "bpf", "-O2", "-Wall", "-Werror", "-ffreestanding"]
    flags += ["-fno-crash-diagnostics", f"-I{ROOT}", f"-I{headers}"]
    return run(["clang", *flags, "-c", source, "-o", folder / "probe.o"])


def test_flower_compiles_for_bpf(tmp_path):
    result = compile_for_bpf(UNIT / "bpf_probe.c", tmp_path)
    assert result.returncode == 0, result.stdout
    assert run(["llvm-nm", "--undefined-only", tmp_path / "probe.o"]).stdout == ""


def test_a_signed_division_is_noticed(tmp_path):
    (tmp_path / "bad.c").write_text("long probe(long a, long b) { return a / b; }\n")
    assert "signed division" in compile_for_bpf(tmp_path / "bad.c", tmp_path).stdout
