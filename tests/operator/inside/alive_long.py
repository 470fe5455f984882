# SPDX-License-Identifier: GPL-2.0-only
"""As alive.py, for programs whose timeouts are of minutes.  A stock kernel has larger buffers."""

import hashlib

from .alive import NGINX_PORT, SSH, fetch, job, outlasting, servers, system
from .receiver import ADDRESS, ENTER, Receiver
from .tools import run

RIVAL_S = 400
WEBDAV_PORT, REST_PORT = 82, 83
# Without retries, a timeout is a failure.
RCLONE = "rclone --quiet --config= --retries 1 --low-level-retries 1"
GIT = "git -c user.name=alice -c user.email=alice@example.org -c core.compression=0"


def check_uploads():
    system().take_photos(7)
    far_end = Receiver(system(), servers)
    for port, protocol in (WEBDAV_PORT, "webdav"), (REST_PORT, "restic"):
        serve = f"HOME=/root {RCLONE} serve {protocol} --addr :{port} /home/vault/{protocol}"
        (system().root / "home/vault" / protocol).mkdir()
        far_end.serve(port, *serve.split())
    restic = f"RESTIC_PASSWORD=secret restic -q --no-cache -r rest:http://{ADDRESS}:{REST_PORT}/"
    system().shell(f"""
        {restic} init
        git init -q -b main; git add photos; {GIT} commit -qm photos
        ssh backup.example.org git init -q --bare -b main photos.git
    """)
    scripts = (
        f"{RCLONE} copy --webdav-url http://{ADDRESS}:{WEBDAV_PORT} photos :webdav:",
        f'test -z "$({restic} backup photos 2>&1)"',  # it says so when it tries again
        f"GIT_SSH_COMMAND='{SSH}' git push -q backup.example.org:photos.git main",
    )
    with outlasting("send", *map(job, scripts), seconds=RIVAL_S, kept=95):
        pass
    assert system().photos_arrived("webdav")
    system().shell(f"{restic} dump latest photos/roll | cmp - photos/roll")


def check_downloads():
    system().take_photos(32)
    data = (system().root / "home/alice/photos/roll").read_bytes()
    system().write(
        "/home/alice/photos/Packages",
        f"Package: roll\nVersion: 1\nArchitecture: all\nFilename: roll\nSize: {len(data)}\n"
        f"SHA256: {hashlib.sha256(data).hexdigest()}\n",
    )
    system().write("/etc/apt/sources.list", f"deb [trusted=yes] http://{ADDRESS}/ ./\n")
    system().shell(f"""
        {GIT} commit -qam more; git clone -q --bare . photos/photos.git
        git -C photos/photos.git update-server-info
        sudo apt-get -qq update
    """)
    scripts = (
        "apt-get -qq -o Acquire::Retries=0 download roll; cmp roll_1_all* photos/roll",
        f"{RCLONE} copyurl --stdout http://{ADDRESS}/roll | cmp - photos/roll",
        f"git clone -q http://{ADDRESS}/photos.git clone; cmp clone/photos/roll photos/roll",
    )
    with outlasting("receive", *map(job, scripts), seconds=RIVAL_S // 2, kept=90):
        pass


def check_a_download_from_bbr_under_a_cap():
    """BBR has the largest buffer for its window, and this one stays below the limit of 4 MiB."""
    run("modprobe", "tcp_bbr")
    run(*ENTER, "ip", "route", "add", "default", "dev", "eth0", "congctl", "bbr", "table", 7)
    run(*ENTER, "ip", "rule", "add", "ipproto", "tcp", "sport", NGINX_PORT, "table", 7)
    system().take_photos(12)
    with outlasting("receive", job(fetch(NGINX_PORT), "--max-rate", "2Mbit")):
        assert " bbr " in run(*ENTER, "ss", "-ti", f"sport = {NGINX_PORT}")
