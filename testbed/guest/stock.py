# SPDX-License-Identifier: GPL-2.0-only
"""Debian's stock kernels: their headers, and an image that QEMU boots quickly."""

import lzma
import re
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

from .cache import cached, digest
from .debian import Archive
from .errors import find_tool, run_tool

# The modules that a guest gets, with those that they need.  With all 4000,
# each depmod in an emulated guest would take minutes.
KEPT_MODULES = (
    "net/sched/*",
    "net/ipv4/tcp_*",
    "net/*/*_diag.*",
    "net/netfilter/nf_tables.*",
    "net/netfilter/nfnetlink_queue.*",
    "net/netfilter/nf_conntrack_*",
    "net/netfilter/nf_log_syslog.*",
    "net/netfilter/nf_flow_table*",
    "net/netfilter/nft_*",
    "net/ipv[46]/netfilter/nft_*",
    "net/9p/9pnet_virtio.*",
    "net/8021q/8021q.*",
    "net/bridge/bridge.*",
    "drivers/net/dummy.*",
    "drivers/net/ifb.*",
    "drivers/net/tun.*",
    "drivers/net/veth.*",
    "drivers/net/wireguard/*",
    "drivers/virtio/virtio_pci.*",
    "crypto/crc32c_generic.*",
    *(f"crypto/{name}.*" for name in ("algif_aead", "ctr", "gcm", "ghash-generic")),
    "fs/9p/*",
    "fs/overlayfs/*",
)


def headers(flavour: str, architecture: str = "amd64") -> Path:
    """The build folder of the kernel behind the metapackage linux-headers-FLAVOUR."""

    def fill(folder: Path) -> None:
        archive = Archive(architecture=architecture)
        package = archive.dependencies(f"linux-headers-{flavour}", "linux-headers-")[0]
        archive.unpack([package, *archive.dependencies(package, "linux-headers-")], folder)
        # Programs, which run here
        Archive().unpack(archive.dependencies(package, "linux-kbuild-"), folder)
        build = folder / "usr/src" / package
        makefile = build / "Makefile"
        makefile.write_text(makefile.read_text().replace(" /usr/src/", f" {folder}/usr/src/"))
        (folder / "build").symlink_to(build)

    notice = f"Fetching linux-headers-{flavour}"
    return (cached(f"headers-{flavour}", fill, notice) / "build").resolve()


def release_of(build: Path) -> str:
    """What `uname -r` says in the kernel of this build folder."""
    return (build / "include/generated/utsrelease.h").read_text().split('"')[1]


def image(release: str, archive: Archive) -> Path:
    """A folder with `config`, `vmlinux` and `modules`, all uncompressed: emulated xz is slow."""

    def fill(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder) as name:
            unpacked = Path(name)
            # Since 6.19 they come in three packages.
            parts = archive.names(f"linux-(image|binary|modules|base)-{re.escape(release)}")
            archive.unpack(parts or [f"linux-image-{release}"], unpacked)
            extract_vmlinux(next(unpacked.rglob("vmlinuz*")), folder / "vmlinux")
            for config in unpacked.rglob("config*"):
                if config.name in ("config", f"config-{release}") and config.is_file():
                    shutil.copyfile(config, folder / "config")
            for modules in unpacked.glob(f"**/lib/modules/{release}"):
                copy_modules(modules, folder / "modules")

    name = f"images/{release}-{digest(*KEPT_MODULES)}"
    return cached(name, fill, f"Fetching linux-image-{release}")


def extract_vmlinux(vmlinuz: Path, vmlinux: Path) -> None:
    """The offsets are those of the kernel's Documentation/arch/x86/boot.rst."""
    data = vmlinuz.read_bytes()
    setup_bytes = (data[0x1F1] + 1) * 512
    offset, length = struct.unpack_from("<II", data, 0x248)
    payload = data[setup_bytes + offset :][: length - 4]  # less the appended size
    tool = "xz" if payload.startswith(b"\xfd7zXZ") else "zstd"
    with vmlinux.open("wb") as output:
        subprocess.run([find_tool(tool), "-dc"], input=payload, stdout=output, check=True)


def module_name(path: Path) -> str:
    return path.name.partition(".")[0].replace("-", "_")


def copy_modules(source: Path, target: Path) -> None:
    by_name = {module_name(path): path for path in source.rglob("*.ko*")}
    pending = [path for pattern in KEPT_MODULES for path in source.glob(f"kernel/{pattern}")]
    while pending:
        path = pending.pop()
        copy = target / str(path.relative_to(source)).removesuffix(".xz")
        if copy.exists():
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        data = path.read_bytes()
        copy.write_bytes(lzma.decompress(data) if path.suffix == ".xz" else data)
        needs = run_tool("modinfo", "-F", "depends", copy).replace(",", " ").split()
        pending += [by_name[module_name(Path(name))] for name in needs]
    target.mkdir(exist_ok=True)
    for index in source.glob("modules.*"):
        shutil.copy(index, target)
