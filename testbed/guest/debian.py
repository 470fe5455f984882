# SPDX-License-Identifier: GPL-2.0-only
"""Packages of any Debian release, from the host's mirror: unpacked, and never installed."""

import fcntl
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .cache import ROOT, cache_dir, cached
from .errors import GuestError, run_tool

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
# Each release with what is added to it.  Guests are Debian 12's, whatever the host runs.
SUITES = {
    "bookworm": ("bookworm", "bookworm-updates", "bookworm-security"),
    "trixie": ("trixie", "trixie-backports"),
    "sid": ("sid",),
}


def mirror(label: str) -> str:
    """The address from which the host gets the archive with this label."""

    def addresses() -> list[str]:
        query = ("indextargets", "--format", "$(REPO_URI)", f"Label: {label}")
        return re.findall(r"^\S+:/\S+$", run_tool("apt-get", *query), re.MULTILINE)

    if not addresses():
        run_tool(str(ROOT / "scripts/setup"), "--refresh")
    if not addresses():
        raise GuestError(f"apt has no source for {label}: this needs Debian 12 or 13")
    return addresses()[0]


@dataclass(frozen=True)
class Archive:
    """apt with package lists of its own, in the cache.  The host's stay as they are."""

    release: str = "bookworm"
    architecture: str = "amd64"

    @property
    def folder(self) -> Path:
        return cache_dir() / "apt" / f"{self.release}-{self.architecture}"

    def sources(self) -> list[str]:
        main, security = mirror("Debian"), mirror("Debian-Security")
        return [
            f"deb [signed-by={KEYRING}] {security if 'security' in suite else main} {suite} main"
            for suite in SUITES[self.release]
        ]

    def _run(self, tool: str, *arguments: str, cwd: Path | None = None) -> str:
        settings = {
            "APT::Architecture": self.architecture,
            "APT::Architectures": self.architecture,
            "Acquire::Languages": "none",
            "Acquire::IndexTargets::deb::DEP-11::DefaultEnabled": "false",
            "Dir::Cache": self.folder,
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Dir::Etc::SourceList": self.folder / "sources.list",
            "Dir::Etc::SourceParts": "/dev/null",
            "Dir::Etc::PreferencesParts": "/dev/null",
            "Dir::State::Lists": self.folder / "lists",
            "Dir::State::status": "/dev/null",
        }
        options = [f"--option={name}={value}" for name, value in settings.items()]
        return run_tool(tool, *options, *arguments, cwd=cwd)

    def refresh(self) -> None:
        (self.folder / "lists/partial").mkdir(parents=True, exist_ok=True)
        with open(self.folder / "turn", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            (self.folder / "sources.list").write_text("\n".join(self.sources()) + "\n")
            self._run("apt-get", "update", "--error-on=any")
            (self.folder / "refreshed").touch()

    def apt(self, tool: str, *arguments: str, cwd: Path | None = None) -> str:
        """Old kernels leave the mirrors, so on failure try with fresh lists."""
        if (self.folder / "refreshed").exists():
            try:
                return self._run(tool, *arguments, cwd=cwd)
            except GuestError:
                pass
        self.refresh()
        return self._run(tool, *arguments, cwd=cwd)

    def names(self, pattern: str) -> list[str]:
        """The packages whose whole name matches."""
        listing = self.apt("apt-cache", "pkgnames").split()
        return sorted(name for name in listing if re.fullmatch(pattern, name))

    def dependencies(self, package: str, prefix: str) -> list[str]:
        """The packages that `package` depends on whose names start with `prefix`."""
        listing = self.apt("apt-cache", "depends", "--important", package)
        names = re.findall(rf"Depends: ({re.escape(prefix)}\S+)", listing)
        if not names:
            raise GuestError(f"Debian {self.release} has no {prefix}* behind {package}")
        return names

    def download(self, packages: list[str], folder: Path) -> None:
        self.apt("apt-get", "download", *packages, cwd=folder)

    def unpack(self, packages: list[str], folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder) as downloads:
            self.download(packages, Path(downloads))
            for deb in Path(downloads).glob("*.deb"):
                run_tool("dpkg-deb", "-x", deb, folder)


def busybox() -> Path:
    """A static busybox.  Installing it would replace the one in the host's initramfs."""
    folder = cached("busybox", lambda folder: Archive().unpack(["busybox-static"], folder))
    return next(folder.glob("**/bin/busybox"))


def kernel_source() -> Path:
    package = "linux-source-6.12"

    def fill(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder) as unpacked:
            Archive().unpack([package], Path(unpacked))
            archive = f"{unpacked}/usr/src/{package}.tar.xz"
            run_tool("tar", "-xf", archive, "-I", "xz -T0", "--strip-components=1", "-C", folder)

    return cached(package, fill, f"Fetching {package} (150 MB)")
