/*
 * needless_distinct.h
 *		Drops a DISTINCT or GROUP BY that has no duplicates to remove.
 */
#ifndef SJ_REWRITE_NEEDLESS_DISTINCT_H
#define SJ_REWRITE_NEEDLESS_DISTINCT_H

#include "nodes/plannodes.h"

#include "analyze/query_level.h"

typedef struct SjNeedless
{
	bool distinct;
	bool grouping;
	List *counts;	/* the Aggrefs of count(DISTINCT ...) */
	double toasted; /* bytes per row that may be out of line */
} SjNeedless;

extern bool sj_grouping_is_needless(SjQueryLevel *level,
									const Bitmapset *tables);
extern bool sj_find_needless(SjQueryLevel *level, const Bitmapset *tables,
							 SjNeedless *needless);
extern Cost sj_cost_of_wide_keys(const SjNeedless *needless,
								 PlannedStmt *written);
extern void sj_drop_needless(Query *query, const SjNeedless *needless);

#endif /* SJ_REWRITE_NEEDLESS_DISTINCT_H */
