// SPDX-License-Identifier: GPL-2.0-only
/* The command line. */
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "flowerctl.h"

#define MAX_RATE_BPS	100e9
/* Below a few packets a second, TCP's timers set the rate.  BPF's pacing ends at 17 Gbit/s. */
#define MIN_CAP_BPS	50e3
#define MAX_CAP_BPS	10e9
#define MAX_RTT_US	(10 * USEC_PER_SEC)
#define MIN_INTERVAL_US	(100 * USEC_PER_MSEC)
#define MAX_INTERVAL_US	(3600 * USEC_PER_SEC)
#define MIN_PHASE_US	(4 * USEC_PER_SEC)
#define MAX_PHASE_US	(600 * USEC_PER_SEC)

static const char help[] =
	"Usage: flowerctl run [--only WAY] [--cc NAME] [--no-mark] [--max-rate RATE]\n"
	"                     [--summary[=FILE]] [--user NAME] [--] COMMAND [ARGUMENT...]\n"
	"       flowerctl attach [--only WAY] [--cc NAME] [--no-mark] [--max-rate RATE]\n"
	"                        UNIT\n"
	"       flowerctl adopt [--cc NAME] [--no-mark] PID\n"
	"       flowerctl status [--watch] [--interval TIME] [--json | --prometheus]\n"
	"       flowerctl doctor [--rate RATE] [--rtt TIME] [--peer HOST:PORT] [--json]\n"
	"       flowerctl test [--only WAY] [--no-mark] [--rate RATE] [--rtt TIME]\n"
	"                      [--time TIME] HOST[:PORT]\n"
	"       flowerctl load [--target TIME]\n"
	"       flowerctl unload\n"
	"\n"
	"Run TCP transfers in the background, and see that it works.\n"
	"\n"
	"  run      run a command and its children in the background\n"
	"  attach   the same for a systemd unit, from its ExecCondition=\n"
	"  adopt    the same for a running process, and what its open connections send\n"
	"  status   list background connections and jobs, and what limits each\n"
	"  doctor   find what would defeat a background transfer, and print the fix\n"
	"  test     measure how it works on this link, against an iperf3 server\n"
	"  load     load flower for all programs: its module, or else the same in BPF\n"
	"  unload   take the BPF form out again\n"
	"\n"
	"All but status and doctor need sudo; run does not if flowerctl.socket is on.\n"
	"\n"
	"  --only WAY        send or receive: leave the other direction as it is\n"
	"  --cc NAME         the controller (default: flower); others only send\n"
	"  --no-mark         do not mark packets DSCP LE\n"
	"  --max-rate RATE   cap the whole job in each direction: 500kbit, 60kB/s, 1M\n"
	"  --summary[=FILE]  at the end, say what the job did; to FILE, as JSON\n"
	"  --user NAME       run the command as NAME (default: whoever typed sudo)\n"
	"  --watch           repeat until interrupted\n"
	"  --interval TIME   measure rates over TIME (default: 2s)\n"
	"  --rate RATE       the link's rate, such as 50Mbit; or UP:DOWN\n"
	"  --rtt TIME        the link's round-trip time, such as 600ms\n"
	"  --peer HOST:PORT  connect there to look for a split-TCP proxy\n"
	"  --time TIME       the length of each of the test's six phases (default: 40s)\n"
	"  --target TIME     the queuing delay to aim for (default: 10ms)\n"
	"  --json            print JSON, one object a line\n"
	"  --prometheus      print metrics for node_exporter's textfile collector\n"
	"  --debug           print the verifier's log if the kernel refuses a program\n"
	"  -h, --help        print this help\n"
	"  -V, --version     print the version\n"
	"\n"
	"Example: sudo flowerctl run -- rsync -a photos/ backup.example.org:photos/\n";

static const struct option long_options[] = {
	{ "cc",		required_argument,	NULL, OPT_CC },
	{ "only",	required_argument,	NULL, OPT_ONLY },
	{ "no-mark",	no_argument,		NULL, OPT_NO_MARK },
	{ "max-rate",	required_argument,	NULL, OPT_MAX_RATE },
	{ "summary",	optional_argument,	NULL, OPT_SUMMARY },
	{ "prometheus",	no_argument,		NULL, OPT_PROMETHEUS },
	{ "json",	no_argument,		NULL, OPT_JSON },
	{ "watch",	no_argument,		NULL, OPT_WATCH },
	{ "interval",	required_argument,	NULL, OPT_INTERVAL },
	{ "rate",	required_argument,	NULL, OPT_RATE },
	{ "rtt",	required_argument,	NULL, OPT_RTT },
	{ "peer",	required_argument,	NULL, OPT_PEER },
	{ "time",	required_argument,	NULL, OPT_TIME },
	{ "target",	required_argument,	NULL, OPT_TARGET },
	{ "user",	required_argument,	NULL, OPT_USER },
	{ "debug",	no_argument,		NULL, OPT_DEBUG },
	{ "help",	no_argument,		NULL, 'h' },
	{ "version",	no_argument,		NULL, 'V' },
	{}
};

void usage_error(const char *format, ...)
{
	char message[512];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);

	fail("%s (see flowerctl --help)", message);
	exit(EXIT_USAGE);
}

/* The name of the first option among @ids. */
const char *option_name(unsigned int ids)
{
	const struct option *option = long_options;

	while (!(option->val & ids))
		option++;
	return option->name;
}

static void parse_cc(struct policy *policy, const char *name)
{
	if (!*name || strlen(name) >= CC_NAME_SIZE)
		usage_error("--cc '%s': a name has 1 to %d characters", name, CC_NAME_SIZE - 1);

	memset(policy->cc, 0, CC_NAME_SIZE);
	memcpy(policy->cc, name, strlen(name));
}

static void parse_target(struct options *options, const char *text)
{
	double ms = parse_time_us(text) / USEC_PER_MSEC;

	if (ms < 1 || ms > MAX_TARGET_MS)
		usage_error("--target '%s': give a time from 1ms to 1000ms", text);
	options->target_ms = ms + 0.5;
}

static bool is_port(const char *text)
{
	unsigned long port = strtoul(text, NULL, 10);

	return !text[strspn(text, "0123456789")] && port >= 1 && port <= 65535;
}

/* HOST:PORT or [ADDRESS]:PORT.  With @default_port, also HOST, ADDRESS or [ADDRESS]. */
bool parse_host(struct options *options, const char *text, const char *default_port)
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
	if (!length || length >= sizeof(options->peer_host) ||
	    (*rest ? *rest != ':' || !is_port(rest + 1) : !default_port))
		return false;

	memcpy(options->peer_host, text, length);
	options->peer_host[length] = '\0';
	options->peer_port = *rest ? rest + 1 : default_port;
	return true;
}

bool is_a_cap(double rate_bps)
{
	return rate_bps >= MIN_CAP_BPS && rate_bps <= MAX_CAP_BPS;
}

/* A bare prefix is bytes where it limits a program, as in rsync.  Links are sold in bits. */
static double parse_rate_bps(const char *option, const char *text, bool bare_is_bytes)
{
	struct rate rate = parse_rate(text);

	if (!rate.meaning)
		usage_error("--%s '%s': give a rate such as 50Mbit or 500kB/s", option, text);
	if (rate.meaning == RATE_EITHER || (rate.meaning == RATE_BARE && !bare_is_bytes))
		usage_error("--%s '%s' could be bits or bytes: write %.15g%sbit or %.15g%sB/s",
			    option, text, rate.number, rate.prefix, rate.number, rate.prefix);
	return rate.bps;
}

/* RATE, or UP:DOWN. */
static void parse_link_rates(struct options *options, const char *text)
{
	const char *colon = strchr(text, ':');
	char up[64];

	snprintf(up, sizeof(up), "%.*s", (int)strcspn(text, ":"), text);
	for (enum direction way = 0; way < WAYS; way++) {
		const char *part = colon && way == RECEIVE ? colon + 1 : up;
		double bps = parse_rate_bps("rate", part, false);

		if (!bps || bps > MAX_RATE_BPS)
			usage_error("--rate '%s': give a rate such as 50Mbit, up to 100Gbit", text);
		options->rate_bps[way] = bps;
	}
}

static void parse_value(struct options *options, enum option_id id, const char *text)
{
	switch (id) {
	case OPT_CC:
		parse_cc(&options->policy, text);
		break;
	case OPT_ONLY:
		options->only_receive = !strcmp(text, "receive");
		if (!options->only_receive && strcmp(text, "send"))
			usage_error("--only '%s': write send or receive", text);
		break;
	case OPT_NO_MARK:
		options->policy.mark = false;
		break;
	case OPT_MAX_RATE:
		options->max_rate_bps = parse_rate_bps("max-rate", text, true);
		if (!is_a_cap(options->max_rate_bps))
			usage_error("--max-rate '%s': give a rate from 50kbit to 10Gbit", text);
		break;
	case OPT_SUMMARY:
		if (text && !*text)
			usage_error("--summary= needs the name of a file");
		options->summary_path = text;
		break;
	case OPT_INTERVAL:
		options->interval_us = parse_time_us(text);
		if (options->interval_us < MIN_INTERVAL_US ||
		    options->interval_us > MAX_INTERVAL_US)
			usage_error("--interval '%s': give a time from 100ms to 3600s", text);
		break;
	case OPT_RATE:
		parse_link_rates(options, text);
		break;
	case OPT_RTT:
		options->rtt_us = parse_time_us(text);
		if (!options->rtt_us || options->rtt_us > MAX_RTT_US)
			usage_error("--rtt '%s': give a time such as 600ms, up to 10s", text);
		break;
	case OPT_PEER:
		if (!parse_host(options, text, NULL))
			usage_error("--peer '%s': write HOST:PORT or [ADDRESS]:PORT", text);
		break;
	case OPT_TIME:
		options->phase_us = parse_time_us(text);
		if (options->phase_us < MIN_PHASE_US || options->phase_us > MAX_PHASE_US)
			usage_error("--time '%s': give a time from 4s to 600s", text);
		break;
	case OPT_TARGET:
		parse_target(options, text);
		break;
	case OPT_USER:
		if (!find_user(text))
			usage_error("--user '%s': there is no such user", text);
		options->user = text;
		break;
	case OPT_DEBUG:
	case OPT_HELP:
	case OPT_JSON:
	case OPT_PROMETHEUS:
	case OPT_WATCH:
		break;
	}
	options->given |= id;
}

/* Work out what the options mean together. */
void options_settle(struct options *options)
{
	struct policy *policy = &options->policy;
	bool is_flower = !strcmp(policy->cc, "flower");

	if (options->given & OPT_PROMETHEUS && options->given & (OPT_JSON | OPT_WATCH))
		usage_error("--prometheus goes with neither --json nor --watch");
	if (options->only_receive && !is_flower)
		usage_error("only flower can receive in the background: drop --cc");
	/* The mark would hold back what the program sends. */
	if (options->only_receive)
		*policy = (struct policy){ .receive = DOWNLOAD_STEERED };
	else if (options->given & OPT_ONLY)
		policy->receive = DOWNLOAD_ONLY_SEND;
	else if (!is_flower)
		policy->receive = DOWNLOAD_OTHER_CC;

	if (*policy->cc)
		policy->max_rate_bps[SEND] = options->max_rate_bps;
	if (policy->receive != DOWNLOAD_ONLY_SEND)
		policy->max_rate_bps[RECEIVE] = options->max_rate_bps;
}

static noreturn void print_and_exit(const char *text)
{
	exit(fputs(text, stdout) < 0 || fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}

static int next_option(char **argv)
{
	int argc = 0;

	while (argv[argc])
		argc++;
	return getopt_long(argc, argv, "+:hV", long_options, NULL);
}

/* Find where a summary goes, and as whom, however wrong the rest is. */
void options_preview(struct options *options, char **argv)
{
	int id;

	optind = 0;
	while ((id = next_option(argv)) != -1) {
		if (id == OPT_SUMMARY)
			options->summary_path = optarg && *optarg ? optarg : NULL;
		else if (id == OPT_USER)
			options->user = optarg;
		else if (id == 'h' || id == 'V')
			options->given |= OPT_HELP;
	}
	options->operands = argv + optind;
}

/* Parse from argv[1] to the first operand, so that a command keeps its own options. */
void options_parse(struct options *options, char **argv)
{
	int word = 1, id;

	optind = 0;
	while ((id = next_option(argv)) != -1) {
		switch (id) {
		case 'h':
			print_and_exit(help);
		case 'V':
			print_and_exit("flowerctl " VERSION "\n");
		case ':':
			usage_error("%s needs a value", argv[word]);
		case '?':
			usage_error("unknown option '%s'", argv[word]);
		default:
			parse_value(options, id, optarg);
		}
		word = optind;
	}
	options->operands = argv + optind;
}
