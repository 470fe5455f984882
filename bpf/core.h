/* SPDX-License-Identifier: GPL-2.0-only */
/* core/path/path.h, in pieces that the verifier can take: see apart.h. */
#ifndef BPF_CORE_H
#define BPF_CORE_H

#include "bpf/apart.h"
#include "core/peer_clock.h"

APART_VOID(peer_clock_watch, (struct peer_clock *pc, const struct ack *ack, u32 base_us),
	   (pc, ack, base_us), pc && ack)
#define peer_clock_watch peer_clock_watch_apart

#include "core/flower/scale.h"

APART(scale, (u32 value, u32 by, u32 per), (value, by, per), true)
#define scale scale_apart

#include "core/flower/one_way.h"

APART(one_way_delay_us, (struct one_way *w, const struct flower_sample *s, u32 end, u32 base_us,
			 u32 noise_us), (w, s, end, base_us, noise_us), w && s)
#define one_way_delay_us one_way_delay_us_apart

#include "core/flower/model.h"

APART_VOID(model_update, (struct flower_model *m, const struct flower_sample *s), (m, s), m && s)
#define model_update model_update_apart
APART_VOID(model_sum_up, (struct flower_model *m, const struct flower_sample *s, u32 window),
	   (m, s, window), m && s)
#define model_sum_up model_sum_up_apart

#include "core/flower/state.h"

APART_VOID(flower_set_limits, (struct flower *f, u32 us, u32 window), (f, us, window), f)
#define flower_set_limits flower_set_limits_apart
APART(flower_floor, (const struct flower *f), (f), f)
#define flower_floor flower_floor_apart

#include "core/flower/trial.h"

APART_VOID(trial_judge, (struct flower *f), (f), f)
#define trial_judge trial_judge_apart

#include "core/fuzzy.h"

APART(fuzzy_error, (u32 us, u32 target_us, u32 qmax_us), (us, target_us, qmax_us), true)
#define fuzzy_error fuzzy_error_apart

#include "core/flower/rules.h"

APART(rules_steer, (s32 error, s32 trend_us, u32 target_us), (error, trend_us, target_us), true)
#define rules_steer rules_steer_apart

#include "core/flower/loss.h"

APART(loss_is_congestion, (struct flower *f, const struct flower_sample *s), (f, s), f && s)
#define loss_is_congestion loss_is_congestion_apart

#include "core/flower/steer.h"

APART(steer_round, (struct flower *f, const struct flower_sample *s), (f, s), f && s)
#define steer_round steer_round_apart
APART(steer_speed_up, (struct flower *f), (f), f)
#define steer_speed_up steer_speed_up_apart
APART(steer_after_train, (struct flower *f), (f), f)
#define steer_after_train steer_after_train_apart

#include "core/flower/yield.h"

APART(yield_alarm, (struct flower *f, u32 cause), (f, cause), f)
#define yield_alarm yield_alarm_apart
APART(yield_leave, (struct flower *f), (f), f)
#define yield_leave yield_leave_apart
APART(yield_check, (struct flower *f), (f), f)
#define yield_check yield_check_apart
APART(yield_watch, (struct flower *f), (f), f)
#define yield_watch yield_watch_apart

#include "core/flower/policy.h"

APART_VOID(policy_update, (struct flower *f, const struct flower_sample *s), (f, s), f && s)
#define policy_update policy_update_apart

#include "core/flower/flower.h"
#include "core/path/shares.h"

APART_VOID(shares_end_round, (struct shares *all, struct share *me, const struct share_terms *t),
	   (all, me, t), all && me && t)
#define shares_end_round shares_end_round_apart
APART_VOID(shares_allot, (struct shares *all, struct share *me, const struct share_terms *t,
			  u32 relieves), (all, me, t, relieves), all && me && t)
#define shares_allot shares_allot_apart
APART_VOID(shares_advance, (struct shares *all, u64 now_us, u32 us), (all, now_us, us), all)
#define shares_advance shares_advance_apart
APART_VOID(shares_withdraw, (struct shares *all, struct share *me), (all, me), all && me)
#define shares_withdraw shares_withdraw_apart

#include "core/path/sight.h"

APART(sight_explain, (struct sight *g, const struct debt *d, const struct flower *f,
		      struct flower_sample *s), (g, d, f, s), g && d && f && s)
#define sight_explain sight_explain_apart
APART_VOID(sight_end_round, (struct sight *g, const struct debt *d, struct flower *f, u32 us),
	   (g, d, f, us), g && d && f)
#define sight_end_round sight_end_round_apart
APART_VOID(sight_take_alarm, (struct sight *g, const struct debt *d, struct flower *f,
			      const struct flower_sample *s), (g, d, f, s), g && d && f && s)
#define sight_take_alarm sight_take_alarm_apart

#include "core/path/merge.h"

APART(path_hears, (struct flower_path *p, struct path_member *m,
		   struct flower_sample *s), (p, m, s), p && m && s)
#define path_hears path_hears_apart
APART_VOID(path_merge, (struct flower_path *p, const struct path_member *m,
			struct flower_sample *s), (p, m, s), p && m && s)
#define path_merge path_merge_apart

#include "core/path/decide.h"

APART_VOID(path_share, (struct flower_path *p, struct path_member *m,
			const struct flower_sample *s), (p, m, s), p && m && s)
#define path_share path_share_apart
APART_VOID(path_set_debt, (const struct flower_path *p, struct path_member *m), (p, m), p && m)
#define path_set_debt path_set_debt_apart
APART_VOID(path_write_decision, (const struct flower_path *p, const struct path_member *m,
				 const struct flower_sample *s, struct flower_decision *d),
	   (p, m, s, d), p && m && s && d)
#define path_write_decision path_write_decision_apart

#include "core/path/path.h"

APART(path_update, (struct flower_path *p, struct path_member *m, struct flower_sample *s,
		    struct flower_decision *d), (p, m, s, d), p && m && s && d)
#define path_update path_update_apart

#endif /* BPF_CORE_H */
