/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Giving way must not end the transfer.  Programs at either end give up on a connection
 * that seems dead to them, so each back end keeps a least rate below which flower's
 * decisions are not followed.  upload.h and download.h work it out from what the programs
 * wait for, and docs/design.md lists those.
 */
#ifndef ALIVE_DEADLINE_H
#define ALIVE_DEADLINE_H

#include "core/flower/scale.h"

/* The shortest common timeout for progress is a minute.  The rest is for repairs. */
#define ALIVE_DEADLINE_MS	52000

/* Apache drops a request that comes at under 500 bytes a second. */
#define ALIVE_LEAST_RATE	560

#endif /* ALIVE_DEADLINE_H */
