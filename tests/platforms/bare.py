# SPDX-License-Identifier: GPL-2.0-only
"""Load the BPF programs on a kernel's bare image.  Debian keeps some kernels without modules."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from testbed.guest import debian
from testbed.guest.emulators import QEMU_KERNEL_ARGUMENTS, QEMU_MACHINE

TIMEOUT_S = 1800
# With a cap and no module, a job needs every program.  The sender would stay for the next.
INIT = """#!/busybox sh
/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t devtmpfs dev /dev
for program in /programs/*; do
	said=$($program run --max-rate 1Mbit true 2>&1 && $program unload 2>&1)
	echo "verdict ${program##*/} $?" $said
done
poweroff -f
"""


def refusals(vmlinux, programs):
    """For each name in `programs`, which are static flowerctls: its complaint, or ""."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name, "root")
        for folder in ("bin", "dev", "proc", "programs", "run", "sys"):
            (root / folder).mkdir(parents=True)
        shutil.copy(debian.busybox(), root / "busybox")
        (root / "init").write_text(INIT)
        (root / "init").chmod(0o755)
        for label, program in programs.items():
            shutil.copy(program, root / "programs" / label)
        pack = "find . | cpio --quiet -o -H newc -R 0:0 >../cpio"
        subprocess.run(pack, shell=True, cwd=root, check=True)

        qemu = ["qemu-system-x86_64", *QEMU_MACHINE, "-accel", "tcg", "-m", "1024"]
        qemu += ["-kernel", vmlinux, "-initrd", f"{name}/cpio", "-serial", f"file:{name}/console"]
        qemu += ["-append", " ".join([*QEMU_KERNEL_ARGUMENTS, "quiet"])]
        subprocess.run(qemu, check=True, timeout=TIMEOUT_S)
        console = Path(name, "console").read_text(errors="replace")

    verdicts = re.findall(r"^verdict (\S+) (\d+) ?(.*)", console, re.MULTILINE)
    assert {label for label, _, _ in verdicts} == set(programs), console
    return {label: said or f"status {code}" if int(code) else "" for label, code, said in verdicts}
