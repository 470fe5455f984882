# SPDX-License-Identifier: GPL-2.0-only
"""Installing, outside the checkout: compiled in a chroot, then used in a guest."""

import re
import shutil
import subprocess

import pytest
from boots import run_checks_on_geo
from debian_root import debian_root, releases
from inside.clones import CLONE
from inside.installed import MODULES
from inside.manual import recipes, way_to_install
from programs import HERE

from testbed.guest import ROOT, cache_dir
from testbed.guest.debian import Archive
from testbed.guest.roots import as_root, root_with, run_in

BUILD_TOOLS = [*(HERE / "deb.apt").read_text().split(), "lintian"]
VERSION = (ROOT / "VERSION").read_text().strip()
OLD_RELEASE = "5.10.0-0-amd64"


class Layer:
    """A change to the fresh Debian, which sees the folder `inputs` at /mnt."""

    def __init__(self, folder, inputs, release):
        self.files = folder / "files"
        ccache = cache_dir() / "ccache"
        ccache.mkdir(exist_ok=True)
        isolate = ("unshare", "--mount", "--net", "--pid", "--fork", "--kill-child")
        folders = (debian_root() / "root", folder, inputs, ccache)
        self.enter = (*isolate, HERE / "chroot.sh", *folders, release)

    def attempt(self, script):
        command = as_root(*self.enter, script)
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def run(self, script):
        result = self.attempt(script)
        assert result.returncode == 0, result.stdout
        return result.stdout

    def complaint(self, script):
        result = self.attempt(script)
        assert result.returncode and result.stdout.count("\n") == 1, result.stdout
        return result.stdout

    def kernels_with_modules(self):
        found = {}
        for module in self.files.glob("usr/lib/modules/*/updates/*/*.ko"):
            release = re.search(rb"vermagic=(\S+)", module.read_bytes())[1].decode()
            assert release == module.parents[2].name
            found.setdefault(release, set()).add(module.stem)
        assert all(names == set(MODULES) for names in found.values())
        return set(found)

    def assert_nothing_is_left(self):
        names = [str(path.relative_to(self.files)) for path in self.files.rglob("*")]
        ours = [name for name in names if re.search("|".join(["flower", *MODULES]), name)]
        assert [name for name in ours if not f"/{name}".startswith(CLONE)] == []
        indexes = self.files.glob("usr/lib/modules/*/modules.dep")
        assert not any("updates/" in index.read_text() for index in indexes)


@pytest.fixture
def layers(tmp_path):
    """A place for layers, whose files belong to root."""
    yield tmp_path / "layers"
    subprocess.run(as_root("rm", "-rf", "--one-file-system", tmp_path / "layers"), check=True)


@pytest.fixture
def repository(tmp_path):
    """The checkout as it is now, committed."""
    folder = tmp_path / "flower"
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.org")
    subprocess.run([*git, "init", "--quiet", folder], check=True)
    subprocess.run([*git, f"--git-dir={folder}/.git", "--work-tree=.", "add", "."], cwd=ROOT)
    subprocess.run([*git, "commit", "--quiet", "--no-gpg-sign", "-m.."], cwd=folder, check=True)
    subprocess.run([*git, "reset", "--quiet", "--hard"], cwd=folder, check=True)
    return folder


def on_debian_12(folder, script):
    """Packages built on a later release would not install in the tests' system."""
    return run_in(root_with(Archive(), BUILD_TOOLS), folder, "sh", "-ec", f"cd /mnt; {script}")


def make_deb(folder):
    on_debian_12(folder, "make deb")
    return sorted(folder.glob("dist/*.deb"))


def next_version(repository, folder):
    shutil.copytree(repository, folder, ignore=shutil.ignore_patterns("dist"))
    (folder / "VERSION").write_text("99.0\n")
    return make_deb(folder)[0]


def leftover_headers():
    """A script that makes them from those of 6.1, by taking out a field that came in 5.16."""
    return f"""
        new=/lib/modules/{releases()[0]} old=/lib/modules/{OLD_RELEASE}
        mkdir -p $old/build
        cp -rs $(realpath $new/source) $old/source
        cp -rL --remove-destination $new/source/Makefile $old/source
        cp -rs $(realpath $new/build)/. $old/build
        sed -i "s|^include .*|include $old/source/Makefile|" $old/build/Makefile
        sed -i /delivered_ce/d $old/source/include/net/tcp.h
    """


def test_packages(subtests, tmp_path, repository, layers):
    with subtests.test("the packages are lintian-clean"):
        packages = make_deb(repository)
        assert [path.name.split("_")[0] for path in packages] == ["flower-dkms", "flower-tools"]
        assert {path.name.split("_")[1] for path in packages} == {VERSION}
        lintian = "lintian --allow-root --pedantic --display-info --fail-on=error,warning,info"
        assert on_debian_12(repository, f"{lintian} dist/*.deb") == ""

    with subtests.test("flower-tools installs alone, and goes without a trace"):
        alone = Layer(layers / "alone", repository, releases()[1])
        alone.run("dpkg --install /mnt/dist/flower-tools*; flowerctl -V; dpkg --purge flower-tools")
        alone.assert_nothing_is_left()

    # Left to itself, DKMS would build for 6.12 alone: it is running, and the newest.
    layer = Layer(layers / "packages", repository, releases()[1])
    with subtests.test("installing builds for every kernel"):
        build, install = recipes("Install")[0].splitlines()
        assert build == "make deb"
        layer.run(leftover_headers())
        # The headers are there already, in the version that the guest runs.
        output = layer.run(f"cd /mnt; {install.replace('linux-headers-amd64', '--yes')}")
        assert layer.kernels_with_modules() == set(releases())
        assert f"skipping Linux {OLD_RELEASE}, which is too old" in output

    with subtests.test("the modules, DKMS and flowerctl have one version"):
        asked = f"modinfo -k {releases()[0]} -F version {' '.join(MODULES)}; flowerctl -V"
        said = layer.run(f"{asked}; dkms status 2>/dev/null").splitlines()
        assert len(said) == len(MODULES) + 3 and all(VERSION in line for line in said)

    run_checks_on_geo(subtests, "recipes", "6.1", tmp_path / "recipes", LAYER=layer.files)

    upgrade = shutil.copy(next_version(repository, tmp_path / "next"), repository / "next.deb")
    with subtests.test("an upgrade replaces the modules of every kernel"):
        layer.run("dpkg --install /mnt/next.deb")
        status = layer.run("dkms status 2>/dev/null").splitlines()
        assert set(status) == {f"flower/99.0, {name}, x86_64: installed" for name in releases()}

    run_checks_on_geo(
        subtests, "upgrades", "uml", tmp_path / "upgrades", PACKAGE=packages[0], UPGRADE=upgrade
    )

    with subtests.test("a new kernel gets its modules"):
        (later,) = debian_root().glob("later/*.deb")
        shutil.copy(later, repository / "later.deb")
        layer.run("dpkg --install /mnt/later.deb")
        release = later.name.split("_")[0].removeprefix("linux-headers-")
        assert layer.kernels_with_modules() == {*releases(), release}

    with subtests.test("a purge leaves nothing, for any kernel"):
        layer.run("apt purge --yes flower-dkms flower-tools")
        layer.assert_nothing_is_left()


def test_make_deb_names_what_the_build_needs_and_installs_nothing(tmp_path, repository):
    for name in ("dpkg-checkbuilddeps", "sudo", "apt-get"):
        (tmp_path / name).write_text(f"#!/bin/sh\necho {name} >>{tmp_path}/asked\nexit 1\n")
        (tmp_path / name).chmod(0o755)
    command = ["env", f"PATH={tmp_path}:/usr/bin:/bin", "make", "deb"]
    result = subprocess.run(command, cwd=repository, capture_output=True, text=True)
    assert result.returncode and "sudo apt build-dep ./" in result.stderr
    assert (tmp_path / "asked").read_text() == "dpkg-checkbuilddeps\n"


def cloned(folder, repository):
    layer = Layer(folder, repository, releases()[0])
    layer.run(f"git config --global safe.directory '*'; git clone file:///mnt {CLONE}")
    return layer


@pytest.mark.long
def test_clones(subtests, tmp_path, repository, layers):
    made = cloned(layers / "made", repository)
    with subtests.test("missing headers get one line"):
        line = made.complaint(f"cd {CLONE}; make KDIR=/lib/modules/6.1.0-1-amd64/build")
        assert "sudo apt install linux-headers-6.1.0-1-amd64" in line

    with subtests.test("a kernel that clang built, without clang, gets one line"):
        made.run("mkdir /srv/k; cd /srv/k; touch Makefile; echo CONFIG_CC_IS_CLANG=y >.config")
        hide = "mkdir /tmp/few; ln -s /usr/bin/grep /usr/bin/make /bin/uname /tmp/few"
        line = made.complaint(f"{hide}; cd {CLONE}; PATH=/tmp/few make KDIR=/srv/k")
        assert "sudo apt install clang lld llvm, then make LLVM=1" in line

    for lack in ("CLANG=absent", "PKG_CONFIG_LIBDIR=/absent"):
        with subtests.test(f"with {lack}, make builds the modules and install says what to add"):
            made.run(f"cd {CLONE}; {lack} make; ls {' '.join(f'{ko}.ko' for ko in MODULES)}")
            line = made.complaint(f"cd {CLONE}; {lack} make install")
            assert "sudo apt install gcc clang bpftool pkgconf libbpf-dev" in line
            assert not made.kernels_with_modules()

    with subtests.test("DESTDIR takes all, and uninstall takes it back"):
        staged = f"cd {CLONE}; make -s DESTDIR='/srv/a b' PREFIX=/opt"
        listing = "find '/srv/a b' -type f -printf '%f\\n'"
        files = set(made.run(f"{staged} install >/dev/null; {listing}").split())
        tools = {"flowerctl", "flowerctl.8", "background.conf", "flower.conf", "flower.service"}
        assert files >= tools | {f"{module}.ko" for module in MODULES}
        assert made.run(f"{staged} uninstall; {listing}") == ""
        assert not made.kernels_with_modules()

    with subtests.test("make static"):
        assert "not a dynamic" in made.run(f"cd {CLONE}; make static; ! ldd dist/flowerctl")

    with subtests.test("make install"):
        made.run(f"cd {CLONE}; {way_to_install('For this kernel only')[0]}")
        assert made.kernels_with_modules() == {releases()[0]}

    added = cloned(layers / "added", repository)
    with subtests.test("dkms add"):
        added.run(f"cd {CLONE}; {way_to_install('For every new kernel too')[0]}")
        assert added.kernels_with_modules() == {releases()[0]}

    run_checks_on_geo(
        subtests, "clones", "6.1", tmp_path / "out", MADE=made.files, ADDED=added.files
    )

    for layer, way in ((made, "For this kernel only"), (added, "For every new kernel too")):
        with subtests.test(f"removing leaves nothing: {way}"):
            layer.run(f"cd {CLONE}; {way_to_install(way)[1]}")
            layer.assert_nothing_is_left()
