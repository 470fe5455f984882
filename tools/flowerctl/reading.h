/* SPDX-License-Identifier: GPL-2.0-only */
/* What the background connections did between two moments. */
#ifndef READING_H
#define READING_H

#include "job.h"

/* TCP's initial window, which no controller holds back. */
#define CHATTER_BYTES	15000

struct reading {
	struct flows	flows;
	struct jobs	jobs;
	double		time_us;
};

/* What holds a connection's rate where it is. */
struct limit {
	const char	*key;		/* for JSON */
	const char	*words;
	bool		wants_more;	/* it would go faster if flower let it */
};

/* One direction of a connection. */
struct way {
	const char		*cc;		/* NULL unless it is in the background */
	const struct flower_info *info;
	const struct flower_info *old_info;	/* at the earlier reading */
	const struct flower_path_info *path_info;
	unsigned int		path;		/* numbered from 1 in each reading; 0 if none */
	const struct limit	*limit;
	double			total_bytes;
	double			bytes;
	double			rate_bps;
	__u32			base_us;
	double			silence_us;	/* since the peer last answered or sent */
	bool			keeps_alive;	/* as in struct download_report */
};

struct row {
	const struct flow	*flow;
	const struct listed_job	*job;		/* or NULL */
	struct way		way[WAYS];
};

/* A row for each flow of @now. */
struct rows {
	const struct reading	*now;
	struct row		*row;
	size_t			count;
};

/* One direction of several connections. */
struct sum {
	unsigned int	connections;
	unsigned int	moving;		/* those that have more than chatter to move */
	unsigned int	wanting;	/* whose limit wants more */
	unsigned int	yielding;
	unsigned int	seen_pct;	/* the greatest way_seen_pct() */
	double		rate_bps;
	double		queue_us;	/* the mean of the moving ones */
};

/* reading.c */
extern const char *const way_names[WAYS];

int reading_take(struct reading *reading, const char *top_cgroup);
void reading_free(struct reading *reading);
int rows_make(struct rows *rows, const struct reading *before, const struct reading *now);
unsigned int way_seen_pct(const struct way *way);
struct sum rows_sum(const struct rows *rows, const struct listed_job *job, enum direction way);
bool sum_is_yielding(const struct sum *sum);

/* limit.c */
extern const struct limit rival_limit, stalled_limit;

const struct limit *flow_limit(const struct flow *before, const struct flow *now,
			       double elapsed_us);
const struct limit *download_limit(const struct flow *flow, double bytes, double elapsed_us);
void rows_settle_limits(struct rows *rows);

/* prometheus.c */
void print_prometheus(const struct rows *rows);

#endif /* READING_H */
