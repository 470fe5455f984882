# SPDX-License-Identifier: GPL-2.0-only
"""Which folder of module sources provides which controller."""

import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..guest.cache import cached, digest
from ..guest.modules import source_files

# In Linux 6.12.  Whether a given kernel has one is checked once that kernel is at hand.
KERNEL_CONTROLLERS = (
    *("reno", "cubic", "bbr", "vegas", "lp", "cdg", "nv", "hybla", "westwood"),
    *("bic", "dctcp", "highspeed", "htcp", "illinois", "scalable", "veno", "yeah"),
)
# flower as `flowerctl load` provides it where there is no module
BPF_FLOWER = "flower_bpf"
CONTROLLER_NAME = re.compile(rb'\.name\s*=\s*"(\w+)"|MODULE_ALIAS\("tcp_(\w+)"\)')
INCLUDE = re.compile(rb'#\s*include\s*["<]([^">]+)')


@dataclass(frozen=True)
class Sources:
    """A folder's module sources as they were when read, whatever is edited later."""

    files: dict[str, bytes]
    digest: str
    controllers: frozenset[str]

    @classmethod
    def read(cls, folder: Path) -> "Sources":
        files = {str(path.relative_to(folder)): path.read_bytes() for path in source_files(folder)}
        parts: list[str | bytes] = [*files, *files.values()]
        return cls(files, digest(*parts), frozenset(controller_names(files)))

    def digest_for(self, controllers: Collection[str]) -> str:
        """Of the files behind these controllers, where each module is one .c file."""
        pending = [
            name
            for name, content in self.files.items()
            if name.endswith(".c") and controller_names({name: content}) & set(controllers)
        ]
        used = {"Kbuild"}
        while pending:
            name = pending.pop()
            if name not in used:
                used.add(name)
                pending += self.included_by(name)
        return digest(*(self.files[name] for name in sorted(used)))

    def included_by(self, name: str) -> list[str]:
        """Our headers that this file names.  The compiler looks beside it, then from the top."""
        found = []
        for header in map(bytes.decode, INCLUDE.findall(self.files[name])):
            places = (posixpath.join(posixpath.dirname(name), header), header)
            found += [path for path in map(posixpath.normpath, places) if path in self.files][:1]
        return found

    def frozen_folder(self) -> Path:
        def fill(folder: Path) -> None:
            for name, content in self.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)

        return cached(f"sources/{self.digest}", fill)


def controller_names(files: dict[str, bytes]) -> set[str]:
    names = set()
    for file_name, content in files.items():
        if file_name.endswith(".c") and b"tcp_congestion_ops" in content:
            names |= {b"".join(groups).decode() for groups in CONTROLLER_NAME.findall(content)}
        if module := re.fullmatch(r"tcp_(\w+)\.c", Path(file_name).name):
            names.add(module[1])
    return names


def parameters_of(modules: Sequence[Path]) -> set[str]:
    """Each parameter of these .ko files, as "module.parameter"."""
    return {
        f"{module.stem.replace('-', '_')}.{name.decode()}"
        for module in modules
        for name in re.findall(rb"__param_str_(\w+)", module.read_bytes())
    }
