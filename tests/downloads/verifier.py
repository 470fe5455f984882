# SPDX-License-Identifier: GPL-2.0-only
"""In a guest: how much work each loaded BPF program was for the verifier."""

import ctypes
import os
import struct

from tests.selftests.lib.netns import checked, libc

LIMIT_INSTRUCTIONS = 1_000_000
SYS_BPF = 321  # on x86-64
GET_NEXT_ID, GET_FD_BY_ID, GET_INFO_BY_FD = 11, 13, 15
# Of struct bpf_prog_info.  bpftool does not show the count.
NAME_AND_COUNT = struct.Struct("64x16s136xI")


def bpf(command, *words):
    attributes = ctypes.create_string_buffer(struct.pack("IIQ", *words), 16)
    return libc.syscall(SYS_BPF, command, attributes, 16), struct.unpack("IIQ", attributes)


def verified_instructions():
    counts, number = {}, 0
    while True:
        failed, (_, number, _) = bpf(GET_NEXT_ID, number, 0, 0)
        if failed:
            return counts
        fd, _ = bpf(GET_FD_BY_ID, number, 0, 0)
        checked(fd)
        info = ctypes.create_string_buffer(NAME_AND_COUNT.size)
        checked(bpf(GET_INFO_BY_FD, fd, len(info), ctypes.addressof(info))[0])
        os.close(fd)
        name, count = NAME_AND_COUNT.unpack(info)
        counts[name.rstrip(b"\0").decode()] = count
