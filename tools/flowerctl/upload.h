/* SPDX-License-Identifier: GPL-2.0-only */
/* What flowerctl and the controller of send.bpf.c agree on. */
#ifndef UPLOAD_H
#define UPLOAD_H

#include "flower_info.h"

/* The name that jobs fall back to, for the moment in which "flower" changes hands. */
#define SPARE_NAME	"flower_spare"

/* As DOWNLOAD_MAGIC. */
#define UPLOAD_MAGIC	0x666c7332

/* The start of a socket's storage, which stands in for get_info. */
struct upload_report {
	__u32			magic;
	struct flower_info	info;
	struct flower_path_info	path_info;
};

#endif /* UPLOAD_H */
