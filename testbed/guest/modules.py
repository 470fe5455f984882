# SPDX-License-Identifier: GPL-2.0-only
"""Out-of-tree modules, built in the cache, and the /lib/modules that a guest gets."""

import os
import shutil
from pathlib import Path

from .cache import ROOT, cached, digest
from .errors import GuestError, run_tool
from .kernels import Kernel

SOURCE_PATTERNS = ("*.c", "*.h", "*.S", "*.mk", "Kbuild*", "Kconfig", "Makefile", "VERSION")
# The checkout's modules are built from its top and these.  Other folders have their own Kbuild.
SOURCE_FOLDERS = ("core", "kernel", "published")


def source_files(folder: Path) -> list[Path]:
    """What a module build reads."""
    places = [".", *(f"{name}/**" for name in SOURCE_FOLDERS)] if folder == ROOT else ["**"]
    found = (
        path
        for place in places
        for pattern in SOURCE_PATTERNS
        for path in folder.glob(f"{place}/{pattern}")
    )
    return sorted(path for path in found if not path.name.endswith(".mod.c"))


def copy_sources(folder: Path, target: Path) -> None:
    for path in source_files(folder):
        copy = target / path.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def build_modules(kernel: Kernel, folder: Path = ROOT) -> list[Path]:
    """Build the modules whose sources are in `folder`, and return the .ko files."""
    folder = folder.resolve()
    if not any((folder / name).is_file() for name in ("Kbuild", "Makefile")):
        raise GuestError(f"{folder} has no Kbuild or Makefile to build a module from")
    inputs: list[str | bytes] = [str(kernel.built or kernel.release), *kernel.make_arguments]
    for path in source_files(folder):
        inputs += [str(path.relative_to(folder)), path.read_bytes()]

    def fill(target: Path) -> None:
        copy_sources(folder, target)
        kernel.make(target)
        for leftover in target.rglob("*.o"):
            leftover.unlink()

    built = sorted(cached(f"modules/{kernel.name}-{digest(*inputs)}", fill).rglob("*.ko"))
    if not built:
        raise GuestError(f"{folder} built no module: its Kbuild needs an obj-m line")
    return built


def module_tree(kernel: Kernel, extra: list[Path]) -> Path:
    """A root with lib/modules/RELEASE: the kernel's modules, `extra`, and depmod's index."""
    own = None if kernel.is_uml else kernel.image / "modules"

    def fill(root: Path) -> None:
        tree = root / "lib/modules" / kernel.release
        if own:
            shutil.copytree(own, tree, copy_function=os.link)
        else:
            tree.mkdir(parents=True)
            for index in ("modules.builtin", "modules.builtin.modinfo", "modules.order"):
                shutil.copy(kernel.build / index, tree)
        (tree / "extra").mkdir()
        for module in extra:
            run_tool("strip", "--strip-debug", "-o", tree / "extra" / module.name, module)
        run_tool("depmod", "-b", root, kernel.release)
        if kernel.built:
            (tree / "build").symlink_to(kernel.built)

    key = digest(str(kernel.built), str(own), *map(str, extra))
    return cached(f"trees/{kernel.name}-{key}", fill)
