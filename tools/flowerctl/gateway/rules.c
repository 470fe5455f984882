// SPDX-License-Identifier: GPL-2.0-only
/*
 * Our one table in nftables.  With nobody at its queues it lets everything pass, so it is harmless
 * when it is left behind.  It must not go with us: the resets of a gateway that was killed need
 * its NAT to reach the hosts.
 */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "gateway/gateway.h"
#include "lib/netlink.h"

#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>

/* The last place before source NAT, so after every filter of the router's. */
#define BEFORE_SOURCE_NAT	99
/* Only the first packet of a flow, and none that the router sends somewhere else. */
#define IS_NEW			"ct status & (confirmed | dnat) == 0"

static bool parse_ports(const char *text, char *range)
{
	char copy[16], *last = copy, *first;
	unsigned long from, to;

	if (snprintf(copy, sizeof(copy), "%s", text) >= (int)sizeof(copy))
		return false;
	first = strsep(&last, "-");
	if (!parse_whole(first, 65535, &from) || !parse_whole(last ?: first, 65535, &to) ||
	    !from || to < from)
		return false;
	sprintf(range, from == to ? "%lu" : "%lu-%lu", from, to);
	return true;
}

/* With colons or, as Windows shows it, with hyphens. */
static bool parse_mac(const char *text, char *mac)
{
	if (strlen(text) != sizeof("00:00:00:00:00:00") - 1)
		return false;
	for (size_t i = 0; text[i]; i++) {
		if (i % 3 == 2 ? !strchr(":-", text[i]) : !isxdigit((unsigned char)text[i]))
			return false;
		mac[i] = i % 3 == 2 ? ':' : tolower((unsigned char)text[i]);
	}
	return true;
}

/* nftables has no way to escape a quote. */
static bool parse_interface(const char *text, char *name)
{
	for (const char *c = text; *c; c++) {
		if (!isgraph((unsigned char)*c) || strchr("\"\\/", *c))
			return false;
	}
	return *text && strlen(text) < IF_NAMESIZE && sprintf(name, "\"%s\"", text) > 0;
}

/* @selector has its kind, and no text yet. */
bool selector_parse(const char *text, struct selector *selector)
{
	struct prefix prefix;

	switch (selector->kind) {
	case BY_MAC:
		return parse_mac(text, selector->text);
	case BY_INTERFACE:
		return parse_interface(text, selector->text);
	case BY_PORT:
		return parse_ports(text, selector->text);
	default:
		if (!parse_prefix(text, &prefix))
			return false;
		selector->is_ipv6 = strchr(prefix_text(&prefix, selector->text), ':');
		return true;
	}
}

static void write_match(FILE *script, const struct selector *selector)
{
	static const char *const fields[][2] = {
		[BY_SOURCE]	 = { "ip saddr", "ip6 saddr" },
		[BY_MAC]	 = { "ether saddr" },
		[BY_INTERFACE]	 = { "iifname" },
		[BY_DESTINATION] = { "ip daddr", "ip6 daddr" },
		[BY_PORT]	 = { "th dport" },
	};

	fprintf(script, "%s %s ", fields[selector->kind][selector->is_ipv6], selector->text);
}

static void write_verdict(FILE *script, const char *next, size_t queue)
{
	if (next)
		fprintf(script, "goto %s\n", next);
	else
		fprintf(script, "queue num %zu bypass\n", queue);
}

/* A packet goes on to @next, or to the queue, if any selector of @kinds has it or there is none. */
static void write_chain(FILE *script, const struct choice *choice, const char *name,
			unsigned int kinds, const char *next)
{
	bool has_any = false;

	fprintf(script, "chain %s {\n", name);
	for (size_t i = 0; i < choice->count; i++) {
		const struct selector *selector = &choice->selector[i];

		if (selector->is_exception || !(BIT(selector->kind) & kinds))
			continue;
		write_match(script, selector);
		write_verdict(script, next, FIRST_QUEUE + 1 + i);
		has_any = true;
	}
	if (!has_any)
		write_verdict(script, next, FIRST_QUEUE);
	fputs("}\n", script);
}

static void write_table(FILE *script, const struct choice *choice)
{
	fputs("table " TABLE "\ndelete table " TABLE "\ntable " TABLE " {\n", script);
	write_chain(script, choice, "by_host", BIT(BY_SOURCE) | BIT(BY_MAC) | BIT(BY_INTERFACE),
		    NULL);
	write_chain(script, choice, "by_port", BIT(BY_PORT), "by_host");
	write_chain(script, choice, "by_destination", BIT(BY_DESTINATION), "by_port");

	fputs("chain choose {\n", script);
	for (size_t i = 0; i < choice->count; i++) {
		if (choice->selector[i].is_exception) {
			write_match(script, &choice->selector[i]);
			fputs("return\n", script);
		}
	}
	fputs("goto by_destination\n}\n", script);

	fprintf(script, "chain new_tcp {\ntype filter hook postrouting priority %d\n"
		"tcp flags & (syn | ack) == syn meta iif != 0 " IS_NEW " jump choose\n}\n",
		BEFORE_SOURCE_NAT);
	fprintf(script, "chain new_quic {\ntype filter hook forward priority %d\n"
		"udp dport %d meta mark %u reject\nudp dport %d " IS_NEW " jump choose\n}\n",
		INT_MAX, QUIC_PORT, REFUSED_MARK, QUIC_PORT);
	fputs("chain to_listener {\ntype nat hook output priority -110\n}\n}\n", script);
}

/* All of @script takes effect, or none. */
static int run_nft(const char *script)
{
	if (!succeeds_aloud((const char *const []){ "nft", script, NULL }))
		return fail("nft has failed, or is not installed: try flowerctl doctor");
	return 0;
}

/* In place of any that an earlier gateway has left. */
int rules_install(const struct choice *choice)
{
	char *text = NULL;
	size_t size;
	FILE *script = open_memstream(&text, &size);
	int error;

	if (script)
		write_table(script, choice);
	if (!script || fclose(script))
		return fail("cannot write the rules: %s", strerror(errno));
	error = run_nft(text);
	free(text);
	return error;
}

int rules_add_listener(unsigned int number, const struct in6_addr *address, __u16 port)
{
	char text[INET6_ADDRSTRLEN], script[256];

	snprintf(script, sizeof(script), IN6_IS_ADDR_V4MAPPED(address) ?
		 "add rule " TABLE " to_listener meta priority %x:%x %s dnat ip to %s:%u" :
		 "add rule " TABLE " to_listener meta priority %x:%x %s dnat ip6 to [%s]:%u",
		 LISTENER_PRIORITY >> 16, number, "meta l4proto tcp", address_text(address, text),
		 port);
	return run_nft(script);
}

void rules_remove(void)
{
	run_nft("table " TABLE "\ndelete table " TABLE);
}

/* A firewall that is reloaded with "flush ruleset" takes it away. */
bool rules_are_there(void)
{
	struct question question;
	struct nfgenmsg *message;

	message = question_begin(&question, NFNL_SUBSYS_NFTABLES << 8 | NFT_MSG_GETTABLE, false,
				 sizeof(*message));
	message->nfgen_family = NFPROTO_INET;
	question_add(&question, NFTA_TABLE_NAME, TABLE_NAME, sizeof(TABLE_NAME));
	return !question_ask(&question, NETLINK_NETFILTER, NULL, NULL) || errno != ENOENT;
}
