// SPDX-License-Identifier: GPL-2.0-only
/* Ask sock_diag for the connections that are in the background, in either direction. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>

#include "observe/observe.h"
#include "lib/netlink.h"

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

/* As many as fit into a question.  Few jobs make cgroups of their own. */
#define FILTERED_CGROUPS 48

/* Below this, whole milliseconds say too little. */
#define COARSE_BASE_MS	10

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

static bool copy_attribute(const struct nlmsghdr *header, int type, void *to, size_t size)
{
	return attribute_copy(attribute(header, sizeof(struct inet_diag_msg), type), to, size);
}

/* Of the socket's BPF storage, the one that begins with @magic. */
static bool copy_storage(const struct nlmsghdr *header, __u32 magic, void *to, size_t size)
{
	const struct rtattr *all, *storage, *value;

	all = attribute(header, sizeof(struct inet_diag_msg), INET_DIAG_SK_BPF_STORAGES);
	for (storage = nested(all, SK_DIAG_BPF_STORAGE); storage;
	     storage = nested_after(all, storage)) {
		value = nested(storage, SK_DIAG_BPF_STORAGE_MAP_VALUE);
		if (value && RTA_PAYLOAD(value) >= size && *(const __u32 *)RTA_DATA(value) == magic)
			return attribute_copy(value, to, size);
	}
	return false;
}

/* BPF has no get_info, so only root sees more than the controller's name. */
static enum form read_sender(struct flow *flow, const struct nlmsghdr *header)
{
	struct upload_report upload = {};

	if (copy_attribute(header, FLOWER_DIAG_INFO, &flow->info, sizeof(flow->info)))
		return FORM_MODULE;
	if (!is_listed(flow->cc, "flower " SPARE_NAME))
		return FORM_NONE;
	copy_storage(header, UPLOAD_MAGIC, &upload, sizeof(upload));
	flow->info = upload.info;
	flow->path_info = upload.path_info;
	return FORM_BPF;
}

struct search {
	struct flows		*flows;
	const struct jobs	*jobs;
	bool			only_theirs;
};

/* Returns whether the socket is one of ours. */
static bool read_flow(struct flow *flow, const struct nlmsghdr *header, const struct jobs *jobs)
{
	const struct inet_diag_msg *msg = NLMSG_DATA(header);
	const struct inet_diag_sockid *id = &msg->id;
	__u32 memory[SK_MEMINFO_VARS] = {};
	__u8 tos = 0;
	bool ipv4;

	copy_attribute(header, INET_DIAG_CONG, flow->cc, sizeof(flow->cc) - 1);
	if (BIT(msg->idiag_state) & SENDING_STATES)
		flow->sender = read_sender(flow, header);
	copy_storage(header, DOWNLOAD_MAGIC, &flow->download, sizeof(flow->download));
	copy_attribute(header, INET_DIAG_CGROUP_ID, &flow->cgroup_id, sizeof(flow->cgroup_id));
	if (!flow->sender && flow->download.control != DOWNLOAD_STEERED &&
	    !jobs_find(jobs, flow->cgroup_id))
		return false;

	memcpy(&flow->cookie, id->idiag_cookie, sizeof(flow->cookie));
	flow->inode = msg->idiag_inode;
	read_endpoint(&flow->local, msg->idiag_family, id->idiag_src, id->idiag_sport);
	ipv4 = read_endpoint(&flow->peer, msg->idiag_family, id->idiag_dst, id->idiag_dport);

	copy_attribute(header, INET_DIAG_INFO, &flow->tcp, sizeof(flow->tcp));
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
	const struct search *search = data;
	struct flow flow = {}, *added;

	if (!read_flow(&flow, header, search->jobs))
		return 0;
	added = APPEND(search->flows->flow, search->flows->count);
	if (added)
		*added = flow;
	return added ? 0 : -1;
}

/* The module gives this only in an answer of its own. */
static int add_path_info(const struct nlmsghdr *header, void *data)
{
	const struct search *search = data;
	const struct inet_diag_msg *msg = NLMSG_DATA(header);
	struct flow wanted, *flow;

	memcpy(&wanted.cookie, msg->id.idiag_cookie, sizeof(wanted.cookie));
	flow = (struct flow *)flows_find(search->flows, &wanted);
	if (flow)
		copy_attribute(header, FLOWER_DIAG_PATH, &flow->path_info, sizeof(flow->path_info));
	return 0;
}

/* Have the kernel leave out the sockets of all other cgroups. */
static void add_filter(struct question *question, const struct jobs *jobs)
{
	struct {
		struct inet_diag_bc_op	is_in;
		__u32			cgroup_id[2];
		struct inet_diag_bc_op	accept;
	} tests[FILTERED_CGROUPS];
	size_t size = jobs->cgroups * sizeof(*tests);

	/* A jump to the end accepts a socket, and one beyond it refuses.  JMP takes its "no". */
	size -= sizeof(tests->accept);
	for (size_t i = 0; i < jobs->cgroups; i++) {
		size_t to_accept = offsetof(typeof(*tests), accept);

		tests[i].is_in = (struct inet_diag_bc_op){
			INET_DIAG_BC_CGROUP_COND, to_accept, sizeof(*tests)
		};
		memcpy(tests[i].cgroup_id, &jobs->cgroup[i].id, sizeof(tests->cgroup_id));
		tests[i].accept = (struct inet_diag_bc_op){
			INET_DIAG_BC_JMP, sizeof(tests->accept),
			size - i * sizeof(*tests) - to_accept
		};
	}
	question_add(question, INET_DIAG_REQ_BYTECODE, tests, size);
}

/* Returns -1 with errno set. */
static int dump(int family, __u8 wanted, answer_taker *add, struct search *search)
{
	struct inet_diag_req_v2 *request;
	struct question question;

	request = question_begin(&question, SOCK_DIAG_BY_FAMILY, true, sizeof(*request));
	request->sdiag_family = family;
	request->sdiag_protocol = IPPROTO_TCP;
	request->idiag_states = ACTIVE_STATES;
	request->idiag_ext = wanted;
	/* An empty list asks for all of a socket's BPF storage.  Only root may. */
	if (wanted == WANTED && can_see_bpf())
		question_add(&question, INET_DIAG_REQ_SK_BPF_STORAGES | NLA_F_NESTED, "", 0);
	if (search->only_theirs && search->jobs->cgroups &&
	    search->jobs->cgroups <= FILTERED_CGROUPS)
		add_filter(&question, search->jobs);
	return question_ask(&question, NETLINK_SOCK_DIAG, add, search);
}

static int dump_all(__u8 wanted, answer_taker *add, struct search *search)
{
	if (dump(AF_INET, wanted, add, search) || dump(AF_INET6, wanted, add, search))
		return fail("cannot list sockets through sock_diag: %s", strerror(errno));
	return 0;
}

static int compare_cookies(const void *left, const void *right)
{
	const struct flow *a = left, *b = right;

	return (a->cookie > b->cookie) - (a->cookie < b->cookie);
}

/*
 * Those of this network namespace that are in the background, or belong to @jobs.  With
 * @only_theirs the others may be left out.  The caller frees @flows->flow, also after an error.
 */
int flows_read(struct flows *flows, const struct jobs *jobs, bool only_theirs)
{
	struct search search = { flows, jobs, only_theirs };
	int error;

	*flows = (struct flows){};
	error = dump_all(WANTED, add_flow, &search);
	if (!flows->count)
		return error;
	qsort(flows->flow, flows->count, sizeof(struct flow), compare_cookies);
	return error ?: dump_all(WANT(INET_DIAG_CONG), add_path_info, &search);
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
