// SPDX-License-Identifier: GPL-2.0-only
/* The gateway's one loop, and what it does with a new flow. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "gateway/gateway.h"
#include "lib/rtnetlink.h"

#define BATCH		64
/* Beside the two of each connection: the hosts' channels, the listeners and a few more. */
#define OTHER_FILES	512
/* For the last resets to pass our NAT, before that goes. */
#define PARTING_US	200000

struct relayed figures;

static const struct choice *chosen;
static const struct job *job_pattern;
static int events;
static bool is_stopping;

void watch_start(struct watch *watch, __u32 wanted)
{
	epoll_ctl(events, EPOLL_CTL_ADD, watch->fd, &(struct epoll_event){ wanted, { watch } });
}

/* It also tells again of what is ready. */
void watch_again(struct watch *watch, __u32 wanted)
{
	epoll_ctl(events, EPOLL_CTL_MOD, watch->fd, &(struct epoll_event){ wanted, { watch } });
}

/* And close it.  A child may hold it for a moment longer, so closing alone would not do. */
void watch_stop(struct watch *watch)
{
	epoll_ctl(events, EPOLL_CTL_DEL, watch->fd, NULL);
	close(watch->fd);
	watch->fd = -1;
}

/* The ways out, as of at most a look ago. */
static struct {
	struct devices	uplinks;
	struct prefix	*network;
	size_t		networks;
	double		read_us;
} router;

static void add_network(const struct prefix *network, void *unused)
{
	struct prefix *added = APPEND(router.network, router.networks);

	if (added)
		*added = *network;
}

static void read_router(void)
{
	if (router.read_us && now_us() - router.read_us < LOOK_MS * USEC_PER_MSEC)
		return;
	free(router.network);
	router = (typeof(router)){ .read_us = now_us() };
	visit_own_networks(add_network, NULL);
	if (*chosen->uplink)
		router.uplinks = (struct devices){ { { if_nametoindex(chosen->uplink) } }, 1 };
	else
		devices_add_defaults(&router.uplinks);
}

static bool leaves_by_uplink(const struct packet *packet)
{
	bool is_uplink = false;

	read_router();
	for (size_t i = 0; i < router.networks; i++) {
		if (prefix_has(&router.network[i], packet->destination.s6_addr32))
			return false;
	}
	for (size_t i = 0; i < router.uplinks.count; i++)
		is_uplink |= router.uplinks.device[i].index == (int)packet->device;
	return is_uplink;
}

/* A host that was chosen by its MAC address is one job, whatever addresses it uses. */
static struct host *host_of(const struct packet *syn)
{
	size_t selector = syn->queue - FIRST_QUEUE - 1;
	char address[INET6_ADDRSTRLEN];

	if (selector < chosen->count && chosen->selector[selector].kind == BY_MAC)
		return host_find(chosen->selector[selector].text, job_pattern);
	return host_find(address_text(&syn->source, address), job_pattern);
}

static void take_syn(const struct packet *syn)
{
	struct host *host = NULL;

	if (handshake_is_known(syn)) {
		queue_decide(syn, FATE_DROP);
		return;
	}
	if (syn->length && figures.open + handshakes_count() < chosen->most_connections)
		host = host_of(syn);
	if (host) {
		handshake_begin(syn, host);
		return;
	}
	figures.passed++;
	queue_decide(syn, FATE_PASS);
}

static void take_packet(const struct packet *packet)
{
	if (!leaves_by_uplink(packet)) {
		queue_decide(packet, FATE_PASS);
	} else if (packet->is_tcp) {
		take_syn(packet);
	} else if (chosen->refuses_quic) {
		figures.quic_refused++;
		queue_decide(packet, FATE_REFUSE);
	} else {
		figures.quic_passed++;
		queue_decide(packet, FATE_PASS);
	}
}

static void signal_ready(struct watch *watch)
{
	is_stopping = true;
}

static int prepare_process(struct watch *signals)
{
	rlim_t files = 2 * chosen->most_connections + OTHER_FILES;
	struct rlimit limit;
	sigset_t stops;

	getrlimit(RLIMIT_NOFILE, &limit);
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files, MAX(files, limit.rlim_max) }))
		return fail("cannot open %llu files (lower --max-connections): %s",
			    (unsigned long long)files, strerror(errno));
	sigemptyset(&stops);
	sigaddset(&stops, SIGHUP);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	sigprocmask(SIG_BLOCK, &stops, NULL);
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	events = epoll_create1(EPOLL_CLOEXEC);
	*signals = (struct watch){ signalfd(-1, &stops, SFD_CLOEXEC), signal_ready };
	if (events < 0 || signals->fd < 0)
		return fail("cannot wait for events: %s", strerror(errno));
	watch_start(signals, EPOLLIN);
	return 0;
}

static int look(void)
{
	handshakes_expire(false);
	relays_expire(false);
	relayed_write(&figures);
	if (rules_are_there())
		return 0;
	fail("the table " TABLE " has been removed, and is put back");
	listeners_close();
	return rules_install(chosen);
}

static int serve(void)
{
	struct epoll_event ready[BATCH];

	while (!is_stopping) {
		double left_us = figures.look_us + LOOK_MS * USEC_PER_MSEC - now_us();
		int count;

		if (left_us <= 0 && look())
			return -1;
		count = epoll_wait(events, ready, BATCH, MAX(left_us / USEC_PER_MSEC + 1, 0));
		for (int i = 0; i < count; i++) {
			struct watch *watch = ready[i].data.ptr;

			watch->events = ready[i].events;
			watch->ready(watch);
		}
		relays_tidy();
	}
	return 0;
}

/* Until a signal ends it.  Each host's job begins as @pattern. */
int gateway_run(const struct choice *choice, const struct job *pattern)
{
	struct watch signals;
	int error;

	chosen = choice;
	job_pattern = pattern;
	if (prepare_process(&signals) || queue_open(1 + choice->count, take_packet) ||
	    rules_install(choice))
		return -1;
	relayed_write(&figures);
	puts("The gateway is running.");
	fflush(stdout);

	error = serve();
	handshakes_expire(true);
	queue_close();
	listeners_close();
	relays_expire(true);
	usleep(PARTING_US);
	rules_remove();
	relayed_remove();
	return error;
}
