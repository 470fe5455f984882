// SPDX-License-Identifier: GPL-2.0-only
/* The options that several commands have. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"

#define MAX_RATE_BPS	100e9
#define MAX_RTT_US	(10 * USEC_PER_SEC)

void take_flag(struct options *options, const struct option_spec *spec, const char *text)
{
	*((bool *)options + spec->which) = true;
}

const struct option_spec option_json = {
	"json", NULL, "print JSON, one object a line", take_flag,
	.which = offsetof(struct options, json),
};

static void take_only(struct options *options, const struct option_spec *spec, const char *text)
{
	options->is_only[SEND] = is_one_of(text, "send up upload");
	options->is_only[RECEIVE] = is_one_of(text, "receive down download");
	if (!options->is_only[SEND] && !options->is_only[RECEIVE])
		value_error(spec, text, "write send or receive");
}

const struct option_spec option_only = {
	"only", "WAY", "send or receive: leave the other direction as it is", take_only,
	"send receive",
};

static void take_cc(struct options *options, const struct option_spec *spec, const char *text)
{
	if (!*text || strlen(text) >= CC_NAME_SIZE)
		value_error(spec, text, "a name has 1 to %d characters", CC_NAME_SIZE - 1);
	memset(options->policy.cc, 0, CC_NAME_SIZE);
	memcpy(options->policy.cc, text, strlen(text));
}

const struct option_spec option_cc = {
	"cc", "NAME", "the controller (default: flower); others only send", take_cc, "@controllers",
};

static void take_no_mark(struct options *options, const struct option_spec *spec, const char *text)
{
	options->policy.mark = false;
}

const struct option_spec option_no_mark = {
	"no-mark", NULL, "do not mark packets DSCP LE", take_no_mark,
};

static void take_name(struct options *options, const struct option_spec *spec, const char *text)
{
	if (!is_a_name(text))
		value_error(spec, text, "a name has 1 to %d bytes, and no slash",
			    JOB_NAME_SIZE - 1);
	options->name = text;
}

const struct option_spec option_name = {
	"name", "NAME", "for steering it, its budget and its outcome", take_name,
};

static void take_max_rate(struct options *options, const struct option_spec *spec, const char *text)
{
	struct change *change = &options->change;
	const char *why = timetable_parse(text, &change->rates);

	if (why)
		value_error(spec, text, "%s", why);
	change->parts |= CHANGE_RATES;
	change->names_directions = false;
	for (const struct tariff *tariff = change->rates.tariff;
	     tariff < change->rates.tariff + change->rates.count; tariff++)
		change->names_directions |= tariff->cap_bps[SEND] != tariff->cap_bps[RECEIVE];
}

const struct option_spec option_max_rate = {
	"max-rate", "RATE", "a cap: 500kbit, 1M, UP:DOWN, off, or '08:00,512k 19:00,off'",
	take_max_rate, "off",
};

/* SIZE/day or SIZE/month */
static void take_budget(struct options *options, const struct option_spec *spec, const char *text)
{
	char copy[64] = "", *period = copy, *size;
	struct budget *budget = &options->change.budget;

	options->change.parts |= CHANGE_BUDGET;
	*budget = (struct budget){};
	if (is_one_of(text, "off none"))
		return;
	if (strlen(text) < sizeof(copy))
		memcpy(copy, text, strlen(text));
	size = trimmed(strsep(&period, "/"));
	period = trimmed(period ?: size + strlen(size));
	if (!is_one_of(period, "d day mo month"))
		value_error(spec, text, "write a size and its period, as in 2GB/day or 50GB/month");
	budget->period = is_one_of(period, "d day") ? DAY : MONTH;
	budget->limit_bytes = parse_size_bytes(size);
	if (budget->limit_bytes < MIN_BUDGET_BYTES || budget->limit_bytes > MAX_BUDGET_BYTES)
		value_error(spec, text, "give a size in bytes, from 100kB to 1000TB");
}

const struct option_spec option_budget = {
	"budget", "SIZE/PERIOD", "pause after 2GB/day or 50GB/month; it lasts until --budget off",
	take_budget, "off",
};

static void take_metered(struct options *options, const struct option_spec *spec, const char *text)
{
	if (!is_one_of(text, "pause ignore"))
		value_error(spec, text, "write pause or ignore");
	options->change.parts |= CHANGE_METER;
	options->change.heeds_meter = is_one_of(text, "pause");
}

const struct option_spec option_metered = {
	"metered", "WHAT", "pause while NetworkManager calls the link metered, or ignore that",
	take_metered, "pause ignore",
};

static void add_to_lan(const struct prefix *network, void *prefixes)
{
	struct prefixes *lan = prefixes;

	for (__u32 i = 0; i < lan->count; i++) {
		if (!memcmp(&lan->prefix[i], network, sizeof(*network)))
			return;
	}
	if (lan->count == LAN_PREFIXES)
		usage_error("--lan takes up to %d networks", LAN_PREFIXES);
	lan->prefix[lan->count++] = *network;
}

static void take_lan(struct options *options, const struct option_spec *spec, const char *text)
{
	struct prefixes *lan = &options->change.lan;
	char *words = strdupa(text);
	struct prefix network;

	options->change.parts |= CHANGE_LAN;
	while (words) {
		const char *word = trimmed(strsep(&words, ","));

		if (is_one_of(word, "auto"))
			visit_own_networks(add_to_lan, lan);
		else if (parse_prefix(word, &network))
			add_to_lan(&network, lan);
		else if (!is_one_of(word, "off none"))
			value_error(spec, text,
				    "write auto, off, or prefixes such as 192.168.1.0/24");
	}
}

const struct option_spec option_lan = {
	"lan", "PREFIXES", "leave these networks out of caps and counts; auto for this host's",
	take_lan, "auto off",
};

/* A bare prefix could be either here: it is bytes in rsync, but links are sold in bits. */
static void take_rate(struct options *options, const struct option_spec *spec, const char *text)
{
	char *down = strdupa(text), *up = strsep(&down, ":");

	for (enum direction way = 0; way < WAYS; way++) {
		struct rate rate = parse_rate(down && way == RECEIVE ? down : up);

		if (rate.meaning == RATE_EITHER || rate.meaning == RATE_BARE)
			value_error(spec, text, "bits or bytes? Write %.15g%sbit or %.15g%sB/s",
				    rate.number, rate.prefix, rate.number, rate.prefix);
		if (!rate.meaning || !rate.bps || rate.bps > MAX_RATE_BPS)
			value_error(spec, text, "give a rate such as 50Mbit, up to 100Gbit");
		options->link.rate_bps[way] = rate.bps;
	}
}

const struct option_spec option_rate = {
	"rate", "RATE", "the link's rate, such as 50Mbit; or UP:DOWN", take_rate,
};

static void take_rtt(struct options *options, const struct option_spec *spec, const char *text)
{
	options->link.rtt_us = parse_time_us(text);
	if (!options->link.rtt_us || options->link.rtt_us > MAX_RTT_US)
		value_error(spec, text, "give a time such as 600ms, up to 10s");
}

const struct option_spec option_rtt = {
	"rtt", "TIME", "the link's round-trip time, such as 600ms", take_rtt,
};

/* For a length of time where a bare number can only be seconds. */
double time_or_seconds_us(const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	return *end || text[strspn(text, "0123456789.")] ? parse_time_us(text) :
							   seconds * USEC_PER_SEC;
}

static bool is_port(const char *text)
{
	unsigned long port;

	return parse_whole(text, 65535, &port) && port;
}

/* HOST:PORT or [ADDRESS]:PORT.  With @default_port, also HOST, ADDRESS or [ADDRESS]. */
bool parse_host(struct link_facts *link, const char *text, const char *default_port)
{
	const char *colon = strchr(text, ':'), *rest;
	size_t length;

	if (*text == '[') {
		length = strcspn(++text, "]");
		if (!text[length])
			return false;
		rest = text + length + 1;
	} else {
		length = colon == strrchr(text, ':') ? strcspn(text, ":") : strlen(text);
		rest = text + length;
	}
	if (!length || length >= sizeof(link->peer_host) ||
	    (*rest ? *rest != ':' || !is_port(rest + 1) : !default_port))
		return false;

	memcpy(link->peer_host, text, length);
	link->peer_host[length] = '\0';
	link->peer_port = *rest ? rest + 1 : default_port;
	return true;
}

/* Work out what the options mean together. */
void options_settle(struct options *options)
{
	struct policy *policy = &options->policy;
	bool is_flower = !strcmp(policy->cc, "flower");

	if (options->is_only[RECEIVE] && !is_flower)
		usage_error("only flower can receive in the background: drop --cc");
	/* The mark would hold back what the program sends. */
	if (options->is_only[RECEIVE])
		*policy = (struct policy){ .receive = DOWNLOAD_STEERED };
	else if (options->is_only[SEND])
		policy->receive = DOWNLOAD_ONLY_SEND;
	else if (!is_flower)
		policy->receive = DOWNLOAD_OTHER_CC;
}

struct job job_from(const struct options *options, const char *default_name)
{
	struct job job = {
		.policy = options->policy,
		.change = options->change,
		.exit_socket = -1,
		.uses_syslog = is_tcp(STDERR_FILENO),
	};

	job_set_name(&job, options->name ?: default_name);
	return job;
}
