// SPDX-License-Identifier: GPL-2.0-only
/*
 * flowerctl test: does it work on this link?  In each direction, run flower alone,
 * CUBIC alone and both against an iperf3 server, while ping measures the delay.
 */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/iperf.h"
#include "commands/verdict.h"

/* Each phase settles for the first half of its time, and is measured in the second. */
#define PINGS_PER_SEC	5
#define IDLE_PINGS	25

#define MIN_PHASE_US	(4 * USEC_PER_SEC)
#define MAX_PHASE_US	(600 * USEC_PER_SEC)

/* For the server to listen again, and for the queue to drain. */
#define PAUSE_S		3

/* A link may be a little faster than its name. */
#define RATE_MARGIN	1.2

static const struct {
	const char	*name;
	bool		flower;
	bool		cubic;
} phases[PHASES] = {
	[FLOWER_ALONE]	= { "flower alone", .flower = true },
	[CUBIC_ALONE]	= { "CUBIC alone", .cubic = true },
	[BOTH]		= { "both", .flower = true, .cubic = true },
};

struct trial {
	const struct options	*options;
	struct peer		peer;
	struct ping		idle;
	double			moved_bytes;
	struct trial_way	way[WAYS];
};

/*
 * A socket keeps the policy of the cgroup in which it was opened, even once that is
 * removed.  So nothing is left to clean up if the test is interrupted.
 */
static int open_background_socket(const struct policy *policy, int family)
{
	struct job job = { .policy = *policy };
	char home[PATH_MAX], *cgroup = job.cgroup;
	int sock = -1;

	if (cgroup_of(getpid(), home) || cgroup_create(home, cgroup))
		return -1;

	if (!policy_attach(&job) && !cgroup_join(cgroup, getpid())) {
		if (!policy_verify(policy)) {
			sock = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
			if (sock < 0)
				fail("cannot open a TCP socket: %s", strerror(errno));
		}
		if (cgroup_join(home, getpid()))
			sock = -1;
	}
	rmdir(cgroup);
	return sock;
}

/* It stands for another host, whose traffic flower can only infer. */
static int open_cubic_socket(int family)
{
	const int priority = FLOWER_PRIORITY_UNSEEN;
	int sock = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (sock < 0 || setsockopt(sock, IPPROTO_TCP, TCP_CONGESTION, "cubic", strlen("cubic")))
		return fail("cannot open a socket with CUBIC: %s", strerror(errno));
	if (setsockopt(sock, SOL_SOCKET, SO_PRIORITY, &priority, sizeof(priority)))
		return fail("cannot set a socket's priority: %s", strerror(errno));
	return sock;
}

static int open_streams(const struct trial *trial, enum phase phase, struct iperf *test)
{
	int family = trial->peer.chosen->ai_family;

	if (phases[phase].flower)
		test->stream[test->streams++] = open_background_socket(&trial->options->policy,
								       family);
	if (phases[phase].cubic)
		test->stream[test->streams++] = open_cubic_socket(family);
	return test->stream[0] < 0 || test->stream[test->streams - 1] < 0 ? -1 : 0;
}

static int refuse_faster_link(const struct trial *trial, bool download)
{
	return fail("the way %s is faster than --rate, so the test has stopped after %.0f MB: %s",
		    download ? "down" : "up", trial->moved_bytes / 1e6,
		    "give both rates, as in --rate 2Mbit:20Mbit");
}

static int run_phase(struct trial *trial, bool download, enum phase phase, struct figures *figures)
{
	double half_us = trial->options->phase_us / 2, start_us, left_us;
	struct iperf test = {
		.server = trial->peer.chosen,
		.download = download,
		.seconds = 2 * half_us / USEC_PER_SEC,
		.most_bytes = trial->options->link.rate_bps[download ? RECEIVE : SEND] / 8 *
			      RATE_MARGIN * trial->options->phase_us / USEC_PER_SEC,
	};
	double bytes[IPERF_MAX_STREAMS], rate_bps[IPERF_MAX_STREAMS];
	struct ping loaded = {};

	sleep(PAUSE_S);
	if (open_streams(trial, phase, &test) || iperf_start(&test))
		return -1;
	usleep(half_us);

	start_us = now_us();
	for (unsigned int i = 0; i < test.streams; i++)
		bytes[i] = iperf_bytes(&test, i);
	if (trial->idle.mean_us)
		loaded = ping(trial->peer.address, half_us * PINGS_PER_SEC / USEC_PER_SEC);
	left_us = start_us + half_us - now_us();
	if (left_us > 0)
		usleep(left_us);
	for (unsigned int i = 0; i < test.streams; i++) {
		double total = iperf_bytes(&test, i);

		rate_bps[i] = 8 * (total - bytes[i]) * USEC_PER_SEC / (now_us() - start_us);
		trial->moved_bytes += total;
	}

	if (iperf_was_cut(&test)) {
		trial->moved_bytes += test.most_bytes;
		return refuse_faster_link(trial, download);
	}

	*figures = (struct figures){
		.flower_bps = phases[phase].flower ? rate_bps[0] : 0,
		.cubic_bps = phases[phase].cubic ? rate_bps[test.streams - 1] : 0,
		.has_delay = loaded.mean_us,
		.delay_us = loaded.mean_us > trial->idle.mean_us ?
			    loaded.mean_us - trial->idle.mean_us : 0,
	};
	return iperf_finish(&test);
}

static void print_figure(bool known, double value, int decimals, const char *unit)
{
	char text[32] = "-";

	if (known)
		snprintf(text, sizeof(text), "%.*f %s", decimals, value, unit);
	printf(" %15s", text);
}

/* Returns whether it works, or -1. */
static int try_direction(struct trial *trial, bool download)
{
	struct trial_way *way = &trial->way[download ? RECEIVE : SEND];

	way->download = download;
	way->proxied = is_proxied(trial->peer.handshake_us,
				  trial->idle.least_us ?: trial->options->link.rtt_us);
	printf("\n%-14s %15s %15s %15s\n", download ? "Download" : "Upload", "flower", "CUBIC",
	       "added delay");
	for (enum phase phase = 0; phase < PHASES; phase++) {
		struct figures *figures = &way->phase[phase];

		if (run_phase(trial, download, phase, figures))
			return -1;
		printf("  %-12s", phases[phase].name);
		print_figure(phases[phase].flower, figures->flower_bps / BITS_PER_MBIT, 2,
			     "Mbit/s");
		print_figure(phases[phase].cubic, figures->cubic_bps / BITS_PER_MBIT, 2, "Mbit/s");
		print_figure(figures->has_delay, figures->delay_us / USEC_PER_MSEC, 0, "ms");
		putchar('\n');
	}
	return print_verdict(way);
}

/* It comes before the idle pings, which leave time to interrupt. */
static void announce(const struct options *options)
{
	double seconds = PHASES * options->phase_us / USEC_PER_SEC;

	printf("This fills the link for %.0f s %s, and moves about ", seconds,
	       options->is_only[SEND] || options->is_only[RECEIVE] ? "one way" : "each way");
	if (options->link.rate_bps[SEND])
		printf("%.0f MB up and %.0f MB down.\n",
		       *options->policy.cc ? seconds * options->link.rate_bps[SEND] / 8e6 : 0,
		       options->policy.receive == DOWNLOAD_STEERED ?
		       seconds * options->link.rate_bps[RECEIVE] / 8e6 : 0);
	else
		printf("%.0f MB for each Mbit/s of each way.  --rate sets a limit.\n", seconds / 8);
}

static int try_link(struct trial *trial)
{
	const struct policy *policy = &trial->options->policy;
	int upload = true, download = true;

	announce(trial->options);
	trial->idle = ping(trial->peer.address, IDLE_PINGS);
	printf("Idle: TCP is answered in %.0f ms, and ", trial->peer.handshake_us / USEC_PER_MSEC);
	if (trial->idle.mean_us)
		printf("ping takes %.0f ms.\n", trial->idle.mean_us / USEC_PER_MSEC);
	else
		printf("ping fails, so delay is not checked%s.\n",
		       trial->options->link.rtt_us ? "" : ", nor a proxy without --rtt");

	if (*policy->cc)
		upload = try_direction(trial, false);
	if (upload >= 0 && policy->receive == DOWNLOAD_STEERED)
		download = try_direction(trial, true);
	if (upload < 0 || download < 0)
		return EXIT_FAILURE;

	printf("\nMoved %.0f MB.\n", trial->moved_bytes / 1e6);
	return upload && download ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void print_json(const struct trial *trial)
{
	json_begin();
	json_number("handshake_us", trial->peer.handshake_us);
	json_number("ping_us", trial->idle.mean_us ?: NAN);
	json_number("bytes", trial->moved_bytes);
	for (enum direction way = 0; way < WAYS; way++)
		json_verdict(way_names[way], &trial->way[way]);
	json_end();
}

/* With --json the words still say how much it will move, but on standard error. */
static int try_and_report(struct trial *trial)
{
	int output, status;

	if (!trial->options->json)
		return try_link(trial);
	output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	status = try_link(trial);
	fflush(stdout);
	dup2(output, STDOUT_FILENO);
	print_json(trial);
	return status;
}

static int check_outside_jobs(void)
{
	struct found_policy found;
	char home[PATH_MAX];

	if (cgroup_of(getpid(), home))
		return -1;
	if (policy_find(home, true, &found))
		return fail("the test needs a rival, so it cannot itself run in the background");
	return 0;
}

static int test_run(const struct options *given)
{
	struct options options = *given;
	struct trial trial = { .options = &options };

	if (!options.operands[0] || options.operands[1])
		usage_error("test needs one HOST, where iperf3 --server runs");
	if (!parse_host(&options.link, options.operands[0], IPERF_PORT))
		usage_error("'%s': write HOST, HOST:PORT or [ADDRESS]:PORT", options.operands[0]);

	setlinebuf(stdout);
	prepare_for_helpers();
	if (controller_hold(&options.policy) < 0 || check_outside_jobs())
		return EXIT_FAILURE;
	if (!peer_reach(&trial.peer, options.link.peer_host, options.link.peer_port)) {
		fail("%s", trial.peer.error);
		return EXIT_FAILURE;
	}
	return try_and_report(&trial);
}

static void take_time(struct options *options, const struct option_spec *spec, const char *text)
{
	options->phase_us = time_or_seconds_us(text);
	if (options->phase_us < MIN_PHASE_US || options->phase_us > MAX_PHASE_US)
		value_error(spec, text, "give a time from 4s to 600s");
}

const struct command test_command = {
	"test", "HOST[:PORT]", "measure how it works on this link, against an iperf3 server",
	test_run,
	OPTIONS(&option_only, &option_no_mark, &option_rate, &option_rtt,
		OPTION("time", "TIME", "the length of each of the six phases (default: 40s)",
		       take_time),
		&option_json),
	"@hosts",
};
