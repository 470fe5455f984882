# SPDX-License-Identifier: GPL-2.0-only
"""What must hold however flower was installed."""

from pathlib import Path

from .manual import recipes
from .tools import is_loaded, run, running, status, wait_for

MODULES = [
    path.stem
    for pattern in ("tcp_*.c", "published/tcp_*.c")
    for path in Path(__file__).parents[3].glob(pattern)
    if ".mod" not in path.name
]


def loaded():
    return [module for module in MODULES if is_loaded(module)]


def wait_until_unused():
    """A closed socket holds its module until the peer has answered."""
    counts = [Path("/sys/module", module, "refcnt") for module in loaded()]
    wait_for(lambda: all(int(count.read_text()) == 0 for count in counts))


def unload_all():
    wait_until_unused()
    for module in loaded():
        run("rmmod", module)


def assert_loaded_but_not_default(*others):
    assert set(loaded()) == {"tcp_flower", *others}
    default = run("nsenter", "-t", "1", "-n", "sysctl", "-n", "net.ipv4.tcp_congestion_control")
    assert default == "cubic\n"


def assert_backup_works(system, receiver):
    """The manual's first recipe, over the dumbbell.  ssh sets a TOS of its own."""
    (recipe,) = recipes("A command")
    system.take_photos(0.5)
    receiver.start_counting()
    with running(*system.as_alice, "sh", "-ec", recipe) as backup:
        (flow,) = wait_for(lambda: status("--interval", "0.5s", prefix=system.as_root))
        owner = run(*system.as_root, "stat", "-c", "%U", f"/proc/{flow['pid']}")
        assert backup.wait() == 0
    counts = receiver.counts()
    assert (flow["process"], flow["cc"], owner) == ("ssh", "flower", "alice\n")
    assert counts["backup"] > 0.5e6 and counts["unmarked"] == 0
    assert system.photos_arrived()


def traces(system, *folders):
    """The files and folders of ours that are left."""
    names = [word for name in ("flower", *MODULES) for word in ("-o", "-name", f"*{name}*")]
    return run(*system.as_root, "find", *folders, "-false", *names).splitlines()
