/* SPDX-License-Identifier: GPL-2.0-only */
/* Questions to the kernel over netlink.  Distributions ship no libmnl that links statically. */
#ifndef NETLINK_H
#define NETLINK_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/rtnetlink.h>

struct question {
	struct nlmsghdr	header;
	char		room[1024];
};

/* It gets each message of the answer.  Returns 0, or -1 with errno set. */
typedef int answer_taker(const struct nlmsghdr *header, void *data);

void *question_begin(struct question *question, int type, bool dump, size_t size);
void question_add(struct question *question, int type, const void *value, size_t size);
int question_ask(const struct question *question, int protocol, answer_taker *take, void *data);

/* These return NULL if there is none.  The attributes of a message begin at @offset. */
const struct rtattr *attribute(const struct nlmsghdr *header, size_t offset, int type);
const struct rtattr *nested(const struct rtattr *nest, int type);
const struct rtattr *nested_after(const struct rtattr *nest, const struct rtattr *previous);

bool attribute_copy(const struct rtattr *attr, void *to, size_t size);

#endif /* NETLINK_H */
