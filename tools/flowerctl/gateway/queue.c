// SPDX-License-Identifier: GPL-2.0-only
/* The packets that our rules hand over, through nfnetlink_queue. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "gateway/gateway.h"
#include "lib/netlink.h"

#include <linux/netfilter.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_queue.h>

/* Beyond either, the kernel lets packets pass. */
#define HELD_PACKETS	8192
#define BUFFER_BYTES	(16 << 20)
/* So many at a time, and then the relays have their turn. */
#define BATCH		64

static struct watch queue = { .fd = -1 };
static void (*take_packet)(const struct packet *packet);

static void message_begin(struct question *message, int type, __u16 number)
{
	struct nfgenmsg *about = question_begin(message, NFNL_SUBSYS_QUEUE << 8 | type, false,
						sizeof(*about));

	about->res_id = htons(number);
}

static void add_number(struct question *message, int type, __u32 number)
{
	question_add(message, type, &(__be32){ htonl(number) }, sizeof(__be32));
}

static __u32 number_of(const struct nlmsghdr *header, int type)
{
	__be32 number = 0;

	attribute_copy(attribute(header, sizeof(struct nfgenmsg), type), &number, sizeof(number));
	return ntohl(number);
}

void queue_decide(const struct packet *packet, enum fate fate)
{
	static const int verdicts[] = {
		[FATE_PASS] = NF_ACCEPT, [FATE_DROP] = NF_DROP, [FATE_REFUSE] = NF_REPEAT,
	};
	struct nfqnl_msg_verdict_hdr verdict = { htonl(verdicts[fate]), htonl(packet->id) };
	struct question message;

	message_begin(&message, NFQNL_MSG_VERDICT, packet->queue);
	message.header.nlmsg_flags &= ~NLM_F_ACK;
	question_add(&message, NFQA_VERDICT_HDR, &verdict, sizeof(verdict));
	if (fate == FATE_REFUSE)
		add_number(&message, NFQA_MARK, REFUSED_MARK);
	send(queue.fd, &message, message.header.nlmsg_len, 0);
}

static void take_message(const struct nlmsghdr *header)
{
	const struct rtattr *payload = attribute(header, sizeof(struct nfgenmsg), NFQA_PAYLOAD);
	const struct nfgenmsg *about = NLMSG_DATA(header);
	struct packet packet = {
		.id = number_of(header, NFQA_PACKET_HDR),
		.queue = ntohs(about->res_id),
		.device = number_of(header, NFQA_IFINDEX_OUTDEV),
		.mark = number_of(header, NFQA_MARK),
	};

	if (payload && packet_parse(&packet, RTA_DATA(payload), RTA_PAYLOAD(payload)))
		take_packet(&packet);
	else
		queue_decide(&packet, FATE_PASS);
}

static void queue_ready(struct watch *watch)
{
	struct nlmsghdr buffer[4 * PACKET_BYTES / sizeof(struct nlmsghdr)];

	for (int i = 0; i < BATCH; i++) {
		ssize_t left = recv(watch->fd, buffer, sizeof(buffer), MSG_DONTWAIT);

		if (left < 0)
			return;
		if (NLMSG_OK(buffer, left) &&
		    buffer->nlmsg_type == (NFNL_SUBSYS_QUEUE << 8 | NFQNL_MSG_PACKET))
			take_message(buffer);
	}
}

/* Returns 0 or an errno.  Rules that were left behind may send packets before the answer. */
static int bind_queue(__u16 number)
{
	const struct nfqnl_msg_config_cmd bind = { .command = NFQNL_CFG_CMD_BIND };
	const struct nfqnl_msg_config_params copy = { htonl(PACKET_BYTES + 1), NFQNL_COPY_PACKET };
	struct nlmsghdr answer[4 * PACKET_BYTES / sizeof(struct nlmsghdr)];
	struct question message;

	message_begin(&message, NFQNL_MSG_CONFIG, number);
	question_add(&message, NFQA_CFG_CMD, &bind, sizeof(bind));
	question_add(&message, NFQA_CFG_PARAMS, &copy, sizeof(copy));
	add_number(&message, NFQA_CFG_QUEUE_MAXLEN, HELD_PACKETS);
	add_number(&message, NFQA_CFG_FLAGS, NFQA_CFG_F_FAIL_OPEN);
	add_number(&message, NFQA_CFG_MASK, NFQA_CFG_F_FAIL_OPEN);
	if (send(queue.fd, &message, message.header.nlmsg_len, 0) < 0)
		return errno;
	while (recv(queue.fd, answer, sizeof(answer), 0) > 0) {
		if (answer->nlmsg_type == NLMSG_ERROR)
			return -*(const int *)NLMSG_DATA(answer);
		take_message(answer);
	}
	return errno;
}

static void let_pass(const struct packet *packet)
{
	queue_decide(packet, FATE_PASS);
}

/* A queue can have one reader, so this also keeps a second gateway out. */
int queue_open(size_t queues, void (*take)(const struct packet *packet))
{
	int error = 0;

	queue = (struct watch){ socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_NETFILTER),
				queue_ready };
	if (queue.fd < 0)
		error = errno;
	set_option(queue.fd, SOL_SOCKET, SO_RCVBUFFORCE, BUFFER_BYTES);
	set_option(queue.fd, SOL_NETLINK, NETLINK_NO_ENOBUFS, true);
	take_packet = let_pass;
	for (size_t i = 0; !error && i < queues; i++)
		error = bind_queue(FIRST_QUEUE + i);
	if (error == EPERM)
		return fail("a gateway is running already, or this one lacks CAP_NET_ADMIN");
	if (error)
		return fail("cannot get packets from nfnetlink_queue: %s", strerror(error));
	take_packet = take;
	watch_start(&queue, EPOLLIN);
	return 0;
}

/* From now on all packets pass.  Those that are held are dropped, and their hosts try again. */
void queue_close(void)
{
	watch_stop(&queue);
}
