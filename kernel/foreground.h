/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The hook that counts foreground traffic, for the module and for BPF.  It runs at the
 * tracepoint net_dev_queue, which each packet passes on its way into a device's queue, whether
 * it is local, forwarded or bridged.  The includer supplies lookout_at(), lookout_add(),
 * skb_is_ours() and skb_peek_at().
 */
#ifndef FLOWER_FOREGROUND_H
#define FLOWER_FOREGROUND_H

#include "core/path/lookout.h"
#include "flower_info.h"

/* RFC 8622's mark.  By it we know the jobs of other hosts, and those of other controllers. */
#define DSCP_LOWER_EFFORT	1

static __always_inline bool skb_is_marked(const struct sk_buff *skb, u32 link_bytes)
{
	u8 ip[2];

	if (!skb_peek_at(skb, link_bytes, ip, sizeof(ip)))
		return false;
	if (ip[0] >> 4 == 6)
		return ((ip[0] << 8 | ip[1]) >> 6 & 63) == DSCP_LOWER_EFFORT;
	return ip[0] >> 4 == 4 && ip[1] >> 2 == DSCP_LOWER_EFFORT;
}

static __always_inline void foreground_count(const struct sk_buff *skb)
{
	u64 device = lookout_device(dev_net(skb->dev)->net_cookie, skb->dev->ifindex), hop = 0;
	struct lookout *l = lookout_at(lookout_index(device)), *hashed;
	u32 link_bytes, bytes;

	if (!l || !lookout_is_kept(l, device, tcp_jiffies32))
		return;
	link_bytes = skb_network_offset(skb);
	if (link_bytes >= ETH_HLEN && !skb_peek_at(skb, 0, &hop, ETH_ALEN))
		return;
	/* With the headers of each segment of a bundle. */
	bytes = qdisc_pkt_len(skb);
	hashed = lookout_at(skb->hash % LOOKOUTS);
	if (hashed &&
	    lookout_counts(l, hop, bytes, lookout_knows(hashed, skb->hash, skb_is_ours(skb))) &&
	    skb->priority != FLOWER_PRIORITY_UNSEEN && !skb_is_marked(skb, link_bytes))
		lookout_add(l, bytes);
}

#endif /* FLOWER_FOREGROUND_H */
