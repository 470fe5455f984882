/* SPDX-License-Identifier: GPL-2.0-only */
/* What the BPF programs keep on a socket for flowerctl to read, through sock_diag. */
#ifndef DOWNLOAD_H
#define DOWNLOAD_H

#include "flower_info.h"

/* sock_diag hands out every program's storage, so ours begins with this.  It names the layout. */
#define DOWNLOAD_MAGIC	0x666c7232

/* Whether the window is steered, or why not. */
enum download_control {
	DOWNLOAD_UNKNOWN,	/* the socket has none of this */
	DOWNLOAD_STEERED,
	DOWNLOAD_ONLY_SEND,
	DOWNLOAD_OTHER_CC,
};

/**
 * struct download_report - the receiving side of a connection, as of its last round trip
 * @magic: DOWNLOAD_MAGIC
 * @control: enum download_control
 * @keeps_alive: it yields less than it would, so that the server does not time out
 * @info: flower's latest decision
 * @base_us: the least round trip; 0 if unknown
 * @wanted_bytes: the window that flower allows
 * @offered_bytes: the one that TCP advertises
 * @used_bytes: how much of that the server fills
 * @own_clamp_bytes: the program's TCP_WINDOW_CLAMP from before the handshake; 0 if none
 * @path_info: its place among the downloads from its server
 */
struct download_report {
	__u32			magic;
	__u16			control;
	__u16			keeps_alive;
	struct flower_info	info;
	__u32			base_us;
	__u32			wanted_bytes;
	__u32			offered_bytes;
	__u32			used_bytes;
	__u32			own_clamp_bytes;
	struct flower_path_info	path_info;
};

#endif /* DOWNLOAD_H */
