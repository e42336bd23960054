/*
 * lower_bound.h
 *		The least that a statement can cost as written, without planning it.
 */
#ifndef SJ_CHOOSE_LOWER_BOUND_H
#define SJ_CHOOSE_LOWER_BOUND_H

#include "nodes/plannodes.h"

#include "rewrite/variant.h"

extern Query *sj_shared_cte_as_written(const Query *statement,
									   const SjVariant *variant);
extern Cost sj_cost_of_rescans(Plan *plan);

#endif /* SJ_CHOOSE_LOWER_BOUND_H */
