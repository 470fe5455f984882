// SPDX-License-Identifier: GPL-2.0-only
/* Ask sock_diag for the connections that are in the background, in either direction. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <bpf/bpf.h>
#include <libmnl/libmnl.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>

#include "flowerctl.h"

/* TCP states by number: <netinet/tcp.h> names them, but clashes with <linux/tcp.h>. */
enum {
	ESTABLISHED	= 1,
	FIN_WAIT1	= 4,
	FIN_WAIT2	= 5,
	CLOSE_WAIT	= 8,
	LAST_ACK	= 9,
};

/* A socket that its program has closed may still have megabytes to send. */
#define SENDING_STATES	(BIT(ESTABLISHED) | BIT(FIN_WAIT1) | BIT(CLOSE_WAIT) | BIT(LAST_ACK))
/* One that it has shut down for writing may still receive. */
#define ACTIVE_STATES	(SENDING_STATES | BIT(FIN_WAIT2))

#define WANT(attribute)	BIT((attribute) - 1)
#define WANTED		(WANT(INET_DIAG_INFO) | WANT(INET_DIAG_VEGASINFO) | \
			 WANT(INET_DIAG_CONG) | WANT(INET_DIAG_TOS) | \
			 WANT(INET_DIAG_TCLASS) | WANT(INET_DIAG_SKMEMINFO))

/* Below this, whole milliseconds say too little. */
#define COARSE_BASE_MS	10

#define TOS_DSCP_MASK	0xfc
#define DUMP_BYTES	32768	/* the most that netlink puts in one message */

/* Returns whether the address is IPv4, which an IPv6 socket may carry too. */
static bool read_endpoint(struct endpoint *end, int family, const __be32 *address, __be16 port)
{
	if (family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(address)) {
		family = AF_INET;
		address += 3;
	}
	inet_ntop(family, address, end->address, sizeof(end->address));
	end->port = ntohs(port);
	return family == AF_INET;
}

/* Structures grow with the kernel: take what both sides know, and leave the rest zero. */
static bool copy_attribute(const struct nlmsghdr *header, int type, void *to, size_t size)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, header, sizeof(struct inet_diag_msg)) {
		size_t length = mnl_attr_get_payload_len(attr);

		if (mnl_attr_get_type(attr) == type) {
			memcpy(to, mnl_attr_get_payload(attr), length < size ? length : size);
			return true;
		}
	}
	return false;
}

static void read_storage(struct download_report *report, const struct nlattr *storage)
{
	const struct nlattr *attr;

	mnl_attr_for_each_nested(attr, storage) {
		if (mnl_attr_get_type(attr) == SK_DIAG_BPF_STORAGE_MAP_VALUE &&
		    mnl_attr_get_payload_len(attr) >= sizeof(*report) &&
		    mnl_attr_get_u32(attr) == DOWNLOAD_MAGIC)
			memcpy(report, mnl_attr_get_payload(attr), sizeof(*report));
	}
}

static void read_download(struct download_report *report, const struct nlmsghdr *header)
{
	const struct nlattr *attr, *storage;

	mnl_attr_for_each(attr, header, sizeof(struct inet_diag_msg)) {
		if (mnl_attr_get_type(attr) != INET_DIAG_SK_BPF_STORAGES)
			continue;
		mnl_attr_for_each_nested(storage, attr)
			read_storage(report, storage);
	}
}

/* Returns whether the socket is one of ours. */
static bool read_flow(struct flow *flow, const struct nlmsghdr *header)
{
	const struct inet_diag_msg *msg = mnl_nlmsg_get_payload(header);
	const struct inet_diag_sockid *id = &msg->id;
	__u32 memory[SK_MEMINFO_VARS] = {};
	__u8 tos = 0;
	bool ipv4;

	flow->sends = BIT(msg->idiag_state) & SENDING_STATES &&
		      copy_attribute(header, FLOWER_DIAG_INFO, &flow->info, sizeof(flow->info));
	read_download(&flow->download, header);
	if (!flow->sends && flow->download.control != DOWNLOAD_STEERED)
		return false;

	memcpy(&flow->cookie, id->idiag_cookie, sizeof(flow->cookie));
	flow->inode = msg->idiag_inode;
	read_endpoint(&flow->local, msg->idiag_family, id->idiag_src, id->idiag_sport);
	ipv4 = read_endpoint(&flow->peer, msg->idiag_family, id->idiag_dst, id->idiag_dport);

	copy_attribute(header, INET_DIAG_INFO, &flow->tcp, sizeof(flow->tcp));
	copy_attribute(header, INET_DIAG_CGROUP_ID, &flow->cgroup_id, sizeof(flow->cgroup_id));
	copy_attribute(header, INET_DIAG_CONG, flow->cc, sizeof(flow->cc) - 1);
	copy_attribute(header, INET_DIAG_SKMEMINFO, memory, sizeof(memory));
	copy_attribute(header, ipv4 ? INET_DIAG_TOS : INET_DIAG_TCLASS, &tos, sizeof(tos));

	flow->sndbuf_bytes = memory[SK_MEMINFO_SNDBUF];
	flow->queued_bytes = memory[SK_MEMINFO_WMEM_QUEUED];
	flow->rcvbuf_bytes = memory[SK_MEMINFO_RCVBUF];
	flow->unread_bytes = msg->idiag_rqueue;
	flow->marked = (tos & TOS_DSCP_MASK) == TOS_LE;
	return true;
}

static int add_flow(const struct nlmsghdr *header, void *data)
{
	struct flows *flows = data;
	struct flow flow = {}, *grown;

	if (!read_flow(&flow, header))
		return MNL_CB_OK;

	grown = reallocarray(flows->flow, flows->count + 1, sizeof(flow));
	if (!grown)
		return MNL_CB_ERROR;

	grown[flows->count++] = flow;
	flows->flow = grown;
	return MNL_CB_OK;
}

/* A dump that fails, as without the tcp_diag module, says so only in its last message. */
static int end_dump(const struct nlmsghdr *header, void *unused)
{
	errno = -*(const int *)mnl_nlmsg_get_payload(header);
	return errno ? MNL_CB_ERROR : MNL_CB_STOP;
}

/* Root in a container is not enough.  The kernel lists its programs to those who may. */
bool can_see_downloads(void)
{
	__u32 id;

	return !bpf_prog_get_next_id(0, &id) || errno == ENOENT;
}

/* Returns -1 with errno set. */
static int dump(struct mnl_socket *netlink, int family, struct flows *flows)
{
	mnl_cb_t controls[] = { [NLMSG_ERROR] = end_dump, [NLMSG_DONE] = end_dump };
	__u32 buffer[DUMP_BYTES / sizeof(__u32)];
	struct nlmsghdr *header = mnl_nlmsg_put_header(buffer);
	struct inet_diag_req_v2 *request = mnl_nlmsg_put_extra_header(header, sizeof(*request));
	ssize_t length;
	int result;

	header->nlmsg_type = SOCK_DIAG_BY_FAMILY;
	header->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	request->sdiag_family = family;
	request->sdiag_protocol = IPPROTO_TCP;
	request->idiag_states = ACTIVE_STATES;
	request->idiag_ext = WANTED;
	/* An empty list asks for all of a socket's BPF storage.  Only root may. */
	if (can_see_downloads())
		mnl_attr_nest_end(header,
				  mnl_attr_nest_start(header, INET_DIAG_REQ_SK_BPF_STORAGES));
	if (mnl_socket_sendto(netlink, header, header->nlmsg_len) < 0)
		return -1;

	do {
		length = mnl_socket_recvfrom(netlink, buffer, sizeof(buffer));
		if (length < 0)
			return -1;
		result = mnl_cb_run2(buffer, length, 0, 0, add_flow, flows,
				     controls, ARRAY_SIZE(controls));
	} while (result == MNL_CB_OK);

	return result == MNL_CB_ERROR ? -1 : 0;
}

static int compare_cookies(const void *left, const void *right)
{
	const struct flow *a = left, *b = right;

	return (a->cookie > b->cookie) - (a->cookie < b->cookie);
}

/* Of this network namespace.  The caller frees @flows->flow, also after an error. */
int flows_read(struct flows *flows)
{
	struct mnl_socket *netlink = mnl_socket_open2(NETLINK_SOCK_DIAG, SOCK_CLOEXEC);
	int error = 0;

	*flows = (struct flows){};
	if (!netlink || dump(netlink, AF_INET, flows) || dump(netlink, AF_INET6, flows))
		error = fail("cannot list sockets through sock_diag: %s", strerror(errno));
	if (netlink)
		mnl_socket_close(netlink);

	if (flows->count)
		qsort(flows->flow, flows->count, sizeof(struct flow), compare_cookies);
	return error;
}

const struct flow *flows_find(const struct flows *flows, const struct flow *same)
{
	if (!flows->count)
		return NULL;
	return bsearch(same, flows->flow, flows->count, sizeof(*same), compare_cookies);
}

/* The stack's minimum falls far too low after a repair in a pause, and rises with a long queue. */
__u32 flow_base_us(const struct flow *flow)
{
	if (flow->info.base_ms >= COARSE_BASE_MS)
		return flow->info.base_ms * USEC_PER_MSEC;
	/* It is all ones until there is a sample. */
	return flow->tcp.tcpi_min_rtt == ~0U ? 0 : flow->tcp.tcpi_min_rtt;
}
