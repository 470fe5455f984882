/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading the headers of a TCP segment, in a cgroup_skb program. */
#ifndef BPF_HEADERS_H
#define BPF_HEADERS_H

#include <linux/if_ether.h>
#include <linux/ip.h>
#include <linux/ipv6.h>

#include "bpf/window.h"

#define TCPOPT_EOL		0
#define TCPOPT_NOP		1
#define TCPOPT_WINDOW		3
#define TCPOLEN_WINDOW		3
#define TCP_OPTIONS_BYTES	40
#define TCP_SCALE_MAX		14
/* Two NOPs, and the kind and length of a timestamp: the layout of RFC 7323, appendix A. */
#define TCP_USUAL_OPTIONS	0x0101080a

#define ECN_CE			3
/* RFC 8200 allows so many of the kinds that stay in a packet for TCP to see. */
#define IPV6_EXTENSIONS		4

/**
 * struct headers - of a segment
 * @tcp: as on the wire
 * @usual: the first twelve bytes of its options, likewise
 * @options_at: where in the packet those begin
 * @payload_bytes: what follows them
 * @tsval: the sender's clock, if @has_stamps
 * @tsecr: its echo
 * @has_stamps: it carries timestamps
 * @is_marked: by ECN
 */
struct headers {
	struct tcphdr	tcp;
	__be32		usual[3];
	u32		options_at;
	u32		payload_bytes;
	u32		tsval;
	u32		tsecr;
	bool		has_stamps;
	bool		is_marked;
};

/* @at is kept in memory, where the verifier does not follow each value that it could have. */
struct options {
	u8	byte[TCP_OPTIONS_BYTES];
	u32	at;
};

/* Where the value of the first option of @kind and @length is; 0 if nowhere. */
GLOBAL u32 options_find(struct options *o, u32 end, u32 kind, u32 length)
{
	for (int i = 0; o && i < TCP_OPTIONS_BYTES; i++) {
		u64 at = o->at;

		barrier_var(at);
		if (at >= TCP_OPTIONS_BYTES - 1 || at + length > end || o->byte[at] == TCPOPT_EOL)
			break;
		if (o->byte[at] == kind && o->byte[at + 1] == length)
			return at + 2;
		o->at += o->byte[at] == TCPOPT_NOP ? 1 : o->byte[at + 1];
		barrier();
	}
	return 0;
}

/* Copy the value of an option of @length, which counts two bytes before that. */
static __always_inline bool headers_option(struct __sk_buff *skb, const struct headers *h, u32 kind,
					   u32 length, void *value)
{
	u64 bytes = h->tcp.doff * 4 - sizeof(h->tcp);
	struct options options = {};
	u32 at;

	/* As one test of a range, the verifier of Linux 7.2 would not see the lower bound. */
	barrier_var(bytes);
	if (bytes > TCP_OPTIONS_BYTES)
		return false;
	barrier_var(bytes);
	if (bytes < length || bpf_skb_load_bytes(skb, h->options_at, &options, bytes))
		return false;
	at = options_find(&options, bytes, kind, length);
	return at && !bpf_skb_load_bytes(skb, h->options_at + at, value, length - 2);
}

/* Where TCP begins; 0 if it cannot be found. */
static __always_inline u32 headers_read_ip(struct __sk_buff *skb, struct headers *h)
{
	u32 at = sizeof(struct ipv6hdr);
	struct ipv6_opt_hdr extension;
	u8 first[8];

	if (bpf_skb_load_bytes(skb, 0, first, sizeof(first)))
		return 0;
	if (first[0] >> 4 == 4) {
		h->is_marked = (first[1] & ECN_CE) == ECN_CE;
		return (first[0] & 0xf) * 4;
	}

	h->is_marked = (first[1] >> 4 & ECN_CE) == ECN_CE;
	extension.nexthdr = first[offsetof(struct ipv6hdr, nexthdr)];
	for (int i = 0; i < IPV6_EXTENSIONS && extension.nexthdr != IPPROTO_TCP; i++) {
		if (bpf_skb_load_bytes(skb, at, &extension, sizeof(extension)))
			return 0;
		at += (extension.hdrlen + 1) * 8;
	}
	return extension.nexthdr == IPPROTO_TCP ? at : 0;
}

/* Fills in a zeroed @h, but for its stamps.  The length is the buffer's: GRO outgrows IP's. */
static __always_inline bool headers_read(struct __sk_buff *skb, struct headers *h)
{
	u32 at = headers_read_ip(skb, h);

	if (!at || (bpf_skb_load_bytes(skb, at, h, offsetof(struct headers, options_at)) &&
		    bpf_skb_load_bytes(skb, at, h, sizeof(h->tcp))))
		return false;
	h->options_at = at + sizeof(h->tcp);
	h->payload_bytes = less_or_zero(skb->len, at + h->tcp.doff * 4);
	return true;
}

static __always_inline void headers_read_stamps(struct __sk_buff *skb, struct headers *h)
{
	if (h->tcp.doff * 4 < offsetof(struct headers, options_at) ||
	    (h->usual[0] != bpf_htonl(TCP_USUAL_OPTIONS) &&
	     !headers_option(skb, h, TCPOPT_TIMESTAMP, TCPOLEN_TIMESTAMP, &h->usual[1])))
		return;
	h->tsval = bpf_ntohl(h->usual[1]);
	h->tsecr = bpf_ntohl(h->usual[2]);
	h->has_stamps = true;
}

#endif /* BPF_HEADERS_H */
