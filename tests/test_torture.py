# SPDX-License-Identifier: GPL-2.0-only
"""The short form of `make torture`, and that its kernel would notice a fault."""

import pytest

from testbed.guest import Guest
from tests.tap import check_each, tap_results
from tests.torture.passes import run_pass

PLANTED = """
#include <linux/module.h>
#include <linux/slab.h>

static DEFINE_SPINLOCK(one);
static DEFINE_SPINLOCK(other);
static int four = 4;
module_param(four, int, 0);

static int planted(void)
{
	volatile char *bytes = kmalloc(four, GFP_KERNEL);

	/* Locks first: any other report switches lockdep off. */
	spin_lock(&one); spin_lock(&other); spin_unlock(&other); spin_unlock(&one);
	spin_lock(&other); spin_lock(&one); might_sleep(); spin_unlock(&one); spin_unlock(&other);
	bytes[0] = bytes[four];
	bytes[1] = 1 << (10 * four);
	return 0;
}
module_init(planted);
MODULE_LICENSE("GPL");
"""
STOCK_KERNELS = [pytest.param(kernel, marks=pytest.mark.long) for kernel in ("6.12", "6.1-bpf")]


@pytest.mark.parametrize("kernel", ["uml-debug", *STOCK_KERNELS])
def test_a_pass(kernel, subtests):
    result = run_pass(kernel, seed=1)
    check_each(result.stdout, subtests, result.stderr)
    assert result.status == 0, result.kernel_log
    assert ("allocations_fail" in result.stdout) == (kernel == "uml-debug")


def test_the_debugging_kernel_reports_each_kind_of_fault(tmp_path):
    (tmp_path / "Kbuild").write_text("obj-m += planted.o\n")
    (tmp_path / "planted.c").write_text(PLANTED)
    program = (
        "from tests.selftests.lib import ksft, netns\n"
        "ksft.ksft_run([('load', lambda: netns.run('modprobe', 'planted'))])"
    )
    guest = Guest(kernel="uml-debug", modules="auto", module_dirs=[tmp_path])
    _, (verdict, _, complaints) = tap_results(guest.run(["python3", "-c", program]).stdout)
    assert verdict == "not ok"
    for report in ("KASAN: slab-out", "UBSAN: shift", "circular locking", "sleeping function"):
        assert report in complaints
