// SPDX-License-Identifier: GPL-2.0-only
/*
 * When a TCP flow's data may go: after a greeting, and then all at once, by the
 * clock, or a chunk at a time as the last one is acknowledged or answered.
 */
#include <linux/sockios.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "flow.h"

static char message[MAX_MESSAGE];

/* Let the next chunk go, or everything if the flow has no chunks. */
void release_chunk(struct flow *flow)
{
	long total = flow->size ? flow->size : INT64_MAX;

	flow->chunks_released++;
	flow->allowed = flow->chunk ? smaller(flow->allowed + flow->chunk, total) : total;
	flow->next_chunk = flow->every ? flow->start + flow->chunks_released * flow->every : NEVER;
	set_low_water(flow);
	write_data(flow);
}

/* Send the greetings that are due, as the first bytes of the data.  Are they all done? */
bool greet(struct flow *flow)
{
	if (flow->next_write != NEVER)
		return false;
	while (flow->greeted < flow->greetings && flow->written < flow->allowed) {
		long bytes = smaller(flow->greeting, flow->allowed - flow->written);

		flow->written += check(send(flow->source_fd, message, bytes, 0), "send");
		flow->greeted++;
		if (flow->apart) {
			flow->next_write = now + flow->apart;
			return false;
		}
	}
	return true;
}

/* Where the sink must next look at what it has. */
long next_chunk_end(const struct flow *flow)
{
	if (!flow->chunk)
		return flow->allowed;
	return smaller((flow->chunks_received + 1) * flow->chunk, flow->allowed);
}

void chunks_arrived(struct flow *flow)
{
	for (; flow->chunk && flow->chunks_received < flow->received / flow->chunk;
	     flow->chunks_received++) {
		printf("chunk %ld %ld\n", flow->id, now);
		if (flow->reply)
			check(send(flow->sink_fd, message, flow->reply, 0), "send");
	}
}

static void rest_for(struct flow *flow, long pause)
{
	flow->next_chunk = now + pause;
	flow->timer.due = smaller(flow->timer.due, flow->next_chunk);
}

static struct flow *pick_resting(const struct swarm *swarm)
{
	struct flow *choice = NULL;
	int seen = 0;

	for (long id = swarm->first; id < swarm->first + swarm->count; id++)
		if (flows[id]->resting && drand48() * ++seen < 1)
			choice = flows[id];
	return choice;
}

/*
 * A peer that loses its turn reconnects at once.  Its next turn then starts
 * from a fresh window, without the wait for a handshake.
 */
static void chunk_answered(struct flow *flow)
{
	struct flow *next = NULL;

	if (flow->swarm && drand48() >= flow->swarm->persistence)
		next = pick_resting(flow->swarm);
	if (flow->reconnect) {
		hang_up(flow);
		flow->started = false;
	}
	if (!next) {
		rest_for(flow, flow->pause);
		return;
	}
	hang_up(flow);
	open_connection(flow);
	flow->resting = true;
	next->resting = false;
	rest_for(next, flow->pause);
}

/* The error queue gets a note whenever the end of a write is acknowledged. */
static bool all_acked(struct flow *flow)
{
	struct msghdr note = { };
	bool noted = false;
	int unacked;

	while (recvmsg(flow->source_fd, &note, MSG_ERRQUEUE) >= 0)
		noted = true;
	check(ioctl(flow->source_fd, SIOCOUTQ, &unacked), "SIOCOUTQ");
	return noted && !unacked && flow->written == flow->allowed;
}

static bool reply_arrived(struct flow *flow)
{
	long count = recv(flow->source_fd, message, sizeof(message), 0);

	if (count <= 0)
		return false;
	flow->reply_received += count;
	return flow->reply_received % flow->reply == 0;
}

void check_chunk_answered(struct flow *flow, uint32_t events)
{
	if (flow->reply ? (events & EPOLLIN) && reply_arrived(flow) :
			  (events & EPOLLERR) && all_acked(flow))
		chunk_answered(flow);
}

/* Joins flows that the plan has already added. */
void add_swarm(void)
{
	struct swarm *swarm = allocate(sizeof(*swarm));
	long active = plan_number("active");

	swarm->first = plan_number("first");
	swarm->count = plan_number("count");
	swarm->persistence = strtod(plan_text("persistence"), NULL);
	for (long i = 0; i < swarm->count; i++) {
		flows[swarm->first + i]->swarm = swarm;
		flows[swarm->first + i]->resting = i >= active;
	}
}
