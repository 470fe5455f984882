// SPDX-License-Identifier: GPL-2.0-only
/*
 * Move the bytes between two connections.  None is taken from one socket until the other has it,
 * so a relay has no buffer of its own.
 *
 * An end of file is passed on as one.  Anything else that ends a side is passed on as a reset,
 * after the data that came before it.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/queue.h>
#include <unistd.h>
#include <linux/sockios.h>

#include "gateway/gateway.h"

#define CHUNK_BYTES	65536
/* Then other relays have their turn. */
#define CHUNKS_A_TURN	16
/* For a server's last words to reach the other side, before the reset follows them. */
#define LAST_WORDS_US	(10 * USEC_PER_SEC)
#define EVENTS		(EPOLLIN | EPOLLOUT | EPOLLET)

struct side {
	struct watch	watch;
	struct relay	*relay;
	struct side	*other;
	bool		is_read;	/* to its end */
	bool		is_broken;
};

struct relay {
	struct side		side[2];
	struct host		*host;
	double			broken_us;	/* when a side broke; or 0 */

	LIST_ENTRY(relay)	link;
};

LIST_HEAD(relays, relay);
/* The closed ones may still have events in the batch that is being worked through. */
static struct relays sound, broken, closed;

static void move_to(struct relay *relay, struct relays *list)
{
	LIST_REMOVE(relay, link);
	LIST_INSERT_HEAD(list, relay, link);
}

/* After a true end the kernel goes on sending what is left.  Otherwise both get a reset. */
static void relay_close(struct relay *relay, bool is_true_end)
{
	for (struct side *side = relay->side; side < relay->side + 2; side++) {
		if (is_true_end)
			setsockopt(side->watch.fd, SOL_SOCKET, SO_LINGER, &(struct linger){},
				   sizeof(struct linger));
		watch_stop(&side->watch);
	}
	relay->host->connections--;
	relay->host->used_us = now_us();
	figures.open--;
	move_to(relay, &closed);
}

/* The kernel tells of an error once, and after that a read looks like an end of file. */
static void note_failure(struct side *side)
{
	side->is_broken |= errno != EAGAIN;
}

static void end_reading(struct side *from)
{
	from->is_read = true;
	if (!from->is_broken && shutdown(from->other->watch.fd, SHUT_WR))
		from->other->is_broken = true;
}

static void pump(struct side *from)
{
	static char chunk[CHUNK_BYTES];
	struct side *to = from->other;

	for (int i = 0; i < CHUNKS_A_TURN; i++) {
		ssize_t length;

		if (from->is_read || to->is_broken)
			return;
		length = recv(from->watch.fd, chunk, sizeof(chunk), MSG_PEEK);
		if (length < 0)
			note_failure(from);
		if (!length || (length < 0 && from->is_broken))
			end_reading(from);
		if (length <= 0)
			return;
		length = send(to->watch.fd, chunk, length, MSG_NOSIGNAL);
		if (length < 0) {
			note_failure(to);
			return;
		}
		recv(from->watch.fd, NULL, length, MSG_TRUNC);
	}
	watch_again(&from->watch, EVENTS);
}

/* Has all that a broken side had sent arrived, or can it never? */
static bool is_said(const struct relay *relay)
{
	const struct side *side = &relay->side[!relay->side[0].is_broken];
	int unacknowledged = 0;

	ioctl(side->other->watch.fd, SIOCOUTQ, &unacknowledged);
	return side->other->is_broken || (side->is_read && !unacknowledged);
}

static void side_ready(struct watch *watch)
{
	struct side *side = container_of(watch, struct side, watch), *other = side->other;
	struct relay *relay = side->relay;
	int error = 0;

	if (watch->fd < 0)
		return;
	if (watch->events & EPOLLERR)
		getsockopt(watch->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
	side->is_broken |= error;
	pump(side);
	pump(other);

	if (!side->is_broken && !other->is_broken) {
		if (side->is_read && other->is_read)
			relay_close(relay, true);
	} else if (is_said(relay)) {
		relay_close(relay, false);
	} else if (!relay->broken_us) {
		relay->broken_us = now_us();
		move_to(relay, &broken);
	}
}

/* It takes both sockets over.  That of the server is being watched already. */
void relay_begin(int host_side, int server_side, struct host *host)
{
	struct relay *relay = malloc(sizeof(*relay));

	if (!relay) {
		close(host_side);
		close(server_side);
		return;
	}
	*relay = (struct relay){
		.side[0] = { { host_side, side_ready }, relay, &relay->side[1] },
		.side[1] = { { server_side, side_ready }, relay, &relay->side[0] },
		.host = host,
	};
	LIST_INSERT_HEAD(&sound, relay, link);
	host->connections++;
	figures.open++;
	figures.connections++;
	watch_start(&relay->side[0].watch, EVENTS);
	watch_again(&relay->side[1].watch, EVENTS);
}

/* After each batch of events. */
void relays_tidy(void)
{
	while (!LIST_EMPTY(&closed)) {
		struct relay *relay = LIST_FIRST(&closed);

		LIST_REMOVE(relay, link);
		free(relay);
	}
}

void relays_expire(bool all)
{
	struct relay *next;

	for (struct relay *relay = LIST_FIRST(&broken); relay; relay = next) {
		next = LIST_NEXT(relay, link);
		if (all || is_said(relay) || now_us() - relay->broken_us > LAST_WORDS_US)
			relay_close(relay, false);
	}
	while (all && !LIST_EMPTY(&sound))
		relay_close(LIST_FIRST(&sound), false);
}
