// SPDX-License-Identifier: GPL-2.0-only
/* Ask a question over netlink, and find the attributes of the answer. */
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/netlink.h"

#define ANSWER_BYTES	32768	/* the most that netlink puts in one message */

/* Returns the zeroed @size bytes after the header.  A single answer ends only if acknowledged. */
void *question_begin(struct question *question, int type, bool dump, size_t size)
{
	*question = (struct question){
		.header.nlmsg_len = NLMSG_SPACE(size),
		.header.nlmsg_type = type,
		.header.nlmsg_flags = NLM_F_REQUEST | (dump ? NLM_F_DUMP : NLM_F_ACK),
	};
	return question->room;
}

void question_add(struct question *question, int type, const void *value, size_t size)
{
	struct rtattr *attr = (void *)question + question->header.nlmsg_len;

	attr->rta_type = type;
	attr->rta_len = RTA_LENGTH(size);
	memcpy(RTA_DATA(attr), value, size);
	question->header.nlmsg_len += RTA_SPACE(size);
}

/* Returns 1 if more is to come.  A dump that fails says so only in its last message. */
static int receive(int netlink, answer_taker *take, void *data)
{
	struct nlmsghdr buffer[ANSWER_BYTES / sizeof(struct nlmsghdr)], *header = buffer;
	ssize_t left = recv(netlink, buffer, sizeof(buffer), 0);

	if (left < 0)
		return -1;
	for (; NLMSG_OK(header, left); header = NLMSG_NEXT(header, left)) {
		if (header->nlmsg_type == NLMSG_ERROR || header->nlmsg_type == NLMSG_DONE) {
			errno = -*(const int *)NLMSG_DATA(header);
			return errno ? -1 : 0;
		}
		if (take && take(header, data))
			return -1;
	}
	return 1;
}

/* Returns 0, or -1 with errno set. */
int question_ask(const struct question *question, int protocol, answer_taker *take, void *data)
{
	int netlink = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol), result = 1;

	if (netlink < 0)
		return -1;
	if (send(netlink, question, question->header.nlmsg_len, 0) < 0)
		result = -1;
	while (result > 0)
		result = receive(netlink, take, data);
	close(netlink);
	return result;
}

static const struct rtattr *find(const struct rtattr *attr, const void *end, int type)
{
	int left = end - (const void *)attr;

	for (; RTA_OK(attr, left); attr = RTA_NEXT(attr, left)) {
		if ((attr->rta_type & NLA_TYPE_MASK) == type)
			return attr;
	}
	return NULL;
}

const struct rtattr *attribute(const struct nlmsghdr *header, size_t offset, int type)
{
	const void *start = header;

	return find(start + NLMSG_SPACE(offset), start + header->nlmsg_len, type);
}

const struct rtattr *nested(const struct rtattr *nest, int type)
{
	return nest ? find(RTA_DATA(nest), (const void *)nest + nest->rta_len, type) : NULL;
}

/* The next of the same type. */
const struct rtattr *nested_after(const struct rtattr *nest, const struct rtattr *previous)
{
	return find((const void *)previous + RTA_ALIGN(previous->rta_len),
		    (const void *)nest + nest->rta_len, previous->rta_type & NLA_TYPE_MASK);
}

/* Structures grow with the kernel: take what both sides know.  @attr may be NULL. */
bool attribute_copy(const struct rtattr *attr, void *to, size_t size)
{
	if (attr)
		memcpy(to, RTA_DATA(attr), RTA_PAYLOAD(attr) < size ? RTA_PAYLOAD(attr) : size);
	return attr;
}
