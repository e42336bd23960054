/*
 * floor.h
 *		The least that a statement can cost as written, without planning it.
 */
#ifndef SJ_REWRITE_FLOOR_H
#define SJ_REWRITE_FLOOR_H

#include "nodes/plannodes.h"

#include "rewrite/form.h"

extern Query *sj_shared_cte_as_written(const Query *statement,
									   const SjForm *form);
extern Cost sj_cost_of_rescans(Plan *plan);

#endif /* SJ_REWRITE_FLOOR_H */
