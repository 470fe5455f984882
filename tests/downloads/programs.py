# SPDX-License-Identifier: GPL-2.0-only
"""In the dumbbell's sender: python3 -m tests.downloads.programs PROGRAM MEGABYTES

It serves files, has a real program fetch them from the receiver under flowerctl, and
prints a line of JSON.
"""

import filecmp
import functools
import hashlib
import http.server
import json
import os
import random
import shutil
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from testbed.run.topology import LEFT
from tests.selftests.lib.netns import run

# In a guest's memory.  The host's files would take virtual time to read.
FOLDERS = "/run"
IN_RECEIVER = ("nsenter", "--net=/run/netns/receiver")
TRANSFERS = 8
RSYNC_PORT = 873


class Handler(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass


def serve(folder, context=None):
    """Returns the host and the port, for a URL."""
    handler = functools.partial(Handler, directory=folder)
    server = http.server.ThreadingHTTPServer((LEFT.address, 0), handler, bind_and_activate=False)
    server.socket.bind(server.server_address)  # the server's own method would ask for its name
    server.socket.listen()
    if context:
        server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return "{}:{}".format(*server.socket.getsockname())


def write_files(folder, size, count=1):
    for number in range(count):
        (folder / f"part{number}").write_bytes(random.Random(number).randbytes(size // count))


def apt_get(served, work, size):
    """Returns the command, like the others.  apt does not open what it only downloads."""
    write_files(served, size)
    package = (served / "part0").rename(served / "charts_1_all.deb")
    (work / "mirror").mkdir()
    os.link(package, work / "mirror" / package.name)
    (work / "mirror/Packages").write_text(
        f"Package: charts\nVersion: 1\nArchitecture: all\nFilename: {package.name}\n"
        f"Size: {size}\nSHA256: {hashlib.sha256(package.read_bytes()).hexdigest()}\n"
    )
    for folder in ("etc/apt", "var/lib/apt/lists/partial", "var/cache/apt"):
        (work / folder).mkdir(parents=True)
    source = f"deb [trusted=yes] http://{serve(work / 'mirror')}/ ./\n"
    (work / "etc/apt/sources.list").write_text(source)
    (work / "apt.conf").write_text(f'Dir "{work}";\nAPT::Sandbox::User root;\n')
    apt = ("env", f"APT_CONFIG={work}/apt.conf", "apt-get", "-qq")
    run(*IN_RECEIVER, *apt, "update")
    return (*apt, "download", "charts")


def curl(served, work, size):
    write_files(served, size)
    key, certificate = str(work / "key"), str(work / "certificate")
    run(
        *("openssl", "req", "-x509", "-nodes", "-subj", "/CN=mirror", "-newkey", "ed25519"),
        *("-addext", f"subjectAltName=IP:{LEFT.address}", "-keyout", key, "-out", certificate),
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return ("curl", "-fsSO", "--cacert", certificate, f"https://{serve(served, context)}/part0")


def rsync(served, work, size):
    write_files(served, size)
    settings = f"reverse lookup = no\n[files]\npath = {served}\nuid = root\n"
    (work / "rsyncd.conf").write_text(settings)
    daemon = ["rsync", "--daemon", f"--config={work}/rsyncd.conf"]
    subprocess.run(daemon, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
    while not run("ss", "-Hltn", f"sport = {RSYNC_PORT}"):
        time.sleep(0.1)
    return ("rsync", "-r", f"rsync://{LEFT.address}/files/", ".")


def rclone(served, work, size):
    write_files(served, size, TRANSFERS)
    options = ("--quiet", "--config=", f"--transfers={TRANSFERS}")
    return ("rclone", *options, "copy", f"--http-url=http://{serve(served)}", ":http:", ".")


PROGRAMS = {"apt-get": apt_get, "curl": curl, "rsync": rsync, "rclone": rclone}


def main(name, megabytes):
    # The traffic program starts this at the run's time 0, on a whole second.
    ticks = int(Path("/proc/self/stat").read_text().rpartition(")")[2].split()[19])
    zero_s = ticks // os.sysconf("SC_CLK_TCK")
    served, work, fetched = (Path(tempfile.mkdtemp(dir=FOLDERS)) for _ in range(3))
    size = round(float(megabytes) * 1e6)
    command = PROGRAMS[name](served, work, size)
    for program in ("flowerctl", name):
        Path(shutil.which(program)).read_bytes()

    start_s = time.monotonic() - zero_s
    subprocess.run([*IN_RECEIVER, "flowerctl", "run", *command], cwd=fetched, check=True)
    end_s = time.monotonic() - zero_s
    names = os.listdir(served)
    same = filecmp.cmpfiles(served, fetched, names, shallow=False)[0] == names
    print(json.dumps({"start_s": start_s, "end_s": end_s, "bytes": size, "identical": same}))


if __name__ == "__main__":
    main(*sys.argv[1:])
