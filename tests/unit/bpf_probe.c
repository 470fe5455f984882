// SPDX-License-Identifier: GPL-2.0-only
/* All of flower and its sender, for test_bpf.py to compile. */
#include "core/flower/sender.h"

void probe(struct flower_sender *sender, struct flower_path *path, struct path_member *member,
	   struct sender_ack *ack, struct sender_orders *orders)
{
	flower_sender_ack(sender, path, member, ack, orders);
}
