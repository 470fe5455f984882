// SPDX-License-Identifier: GPL-2.0-only
/* A FIFO, CoDel (RFC 8289), fq_codel (RFC 8290) and PIE (RFC 8033), with Linux's defaults. */
#include "sim.h"

#define CODEL_TARGET	(5 * NSEC_PER_MSEC)
#define CODEL_INTERVAL	(100 * NSEC_PER_MSEC)
#define PIE_TARGET	(15 * NSEC_PER_MSEC)	/* and the time between updates */
#define PIE_BURST	(150 * NSEC_PER_MSEC)
#define BUCKETS		64

struct bucket {
	struct fifo fifo;
	long above_since, next_drop, drops, credit;
	bool dropping;
};

struct queue {
	struct bucket buckets[BUCKETS];
	struct packet *peeked;
	long limit, packets, bytes, sent, drops, turn;
	bool is_codel, is_fair, is_pie;
	struct timer pie_timer;
	long pie_delay, pie_old_delay, pie_burst;
	double pie_chance, pie_sum;
};

static void update_pie(struct timer *timer)
{
	struct queue *q = task_owner(timer, struct queue, pie_timer);
	long delay = q->bytes ? q->pie_delay : 0;
	double step = (0.125 * (delay - PIE_TARGET) + 1.25 * (delay - q->pie_old_delay)) / 1e9;

	if (q->pie_chance < 0.1)
		step /= 2;
	else
		step = fmin(step, 0.02);
	for (double bound = 0.01; q->pie_chance < bound && bound > 0.0000005; bound /= 10)
		step /= 4;
	step += delay > 250 * NSEC_PER_MSEC ? 0.02 : 0;
	q->pie_chance = fmin(fmax(q->pie_chance + step, 0), 1);
	if (!delay && !q->pie_old_delay)
		q->pie_chance *= 63.0 / 64;
	q->pie_burst = max(q->pie_burst - PIE_TARGET, 0L);
	if (!q->pie_chance && max(delay, q->pie_old_delay) < PIE_TARGET / 2 && q->bytes)
		q->pie_burst = PIE_BURST;
	q->pie_old_delay = delay;
	set_timer(timer, now + PIE_TARGET);
}

static bool pie_drops(struct queue *q)
{
	if (q->pie_burst || (q->pie_old_delay < PIE_TARGET / 2 && q->pie_chance < 0.2) ||
	    q->bytes < 2 * PACKET_BYTES)
		return false;
	q->pie_sum = q->pie_chance ? q->pie_sum + q->pie_chance : 0;
	if (q->pie_sum < 0.85 || (q->pie_sum < 8.5 && dice() >= q->pie_chance))
		return false;
	q->pie_sum = 0;
	return true;
}

struct queue *queue_create(const char *kind, long limit)
{
	struct queue *q = allocate(sizeof(*q));

	q->limit = limit;
	q->is_codel = strstr(kind, "codel");
	q->is_fair = !strcmp(kind, "fq_codel");
	q->is_pie = !strcmp(kind, "pie");
	q->pie_timer.fire = update_pie;
	if (q->is_pie)
		set_timer(&q->pie_timer, 0);
	return q;
}

/* @others count against the limit too. */
void queue_push(struct queue *q, struct packet *packet, long others)
{
	if (q->packets + others >= q->limit || (q->is_pie && pie_drops(q))) {
		q->drops++;
		drop(packet);
		return;
	}
	fifo_push(&q->buckets[q->is_fair ? (packet->flow + 1) % BUCKETS : 0].fifo, packet);
	q->packets++;
	q->bytes += packet->bytes;
}

static bool codel_drops(struct queue *q, struct bucket *b, const struct packet *packet)
{
	if (now - packet->time < CODEL_TARGET || q->bytes - packet->bytes <= PACKET_BYTES) {
		b->above_since = 0;
		b->dropping = false;
		return false;
	}
	b->above_since = b->above_since ?: now;
	if (now < (b->dropping ? b->next_drop : b->above_since + CODEL_INTERVAL))
		return false;
	if (!b->dropping) {
		b->drops = now - b->next_drop < 16 * CODEL_INTERVAL ? max(b->drops - 2, 0L) : 0;
		b->next_drop = now;
		b->dropping = true;
	}
	b->next_drop += CODEL_INTERVAL / sqrt(++b->drops);
	return true;
}

/* A flow that has used less than a packet's worth since it was idle goes first. */
static struct bucket *next_bucket(struct queue *q)
{
	if (!q->is_fair)
		return q->buckets;
	for (;;) {
		for (int i = 0; i < BUCKETS; i++) {
			struct bucket *b = &q->buckets[(q->turn + i) % BUCKETS];

			if (b->fifo.head && b->credit > 0)
				return b;
		}
		for (struct bucket *b = q->buckets; b < q->buckets + BUCKETS; b++)
			b->credit = min(b->credit, 0L) + PACKET_BYTES;
		q->turn++;
	}
}

struct packet *queue_peek(struct queue *q)
{
	while (!q->peeked && q->packets) {
		struct bucket *b = next_bucket(q);
		struct packet *packet = fifo_pop(&b->fifo);

		q->pie_delay = now - packet->time;
		if (q->is_codel && codel_drops(q, b, packet)) {
			q->packets--;
			q->bytes -= packet->bytes;
			q->drops++;
			drop(packet);
		} else {
			b->credit -= packet->bytes;
			q->peeked = packet;
		}
	}
	return q->peeked;
}

void queue_take(struct queue *q)
{
	q->packets--;
	q->bytes -= q->peeked->bytes;
	q->sent++;
	q->peeked = NULL;
}

long queue_bytes(const struct queue *q)
{
	return q->bytes;
}

void queue_log(const struct queue *q, const char *direction)
{
	printf("queue %s %ld %ld %ld %ld %ld\n", direction, now, q->packets, q->bytes, q->sent,
	       q->drops);
}
