/*
 * cte_copies.h
 *		Gives each reference to a rewritten CTE a copy of its own.
 */
#ifndef SJ_REWRITE_CTE_COPIES_H
#define SJ_REWRITE_CTE_COPIES_H

#include "analyze/query_level.h"

extern CommonTableExpr *sj_find_copyable_cte(SjQueryLevel *level);
extern Query *sj_copy_ctes(Query *statement, List *ctes);

#endif /* SJ_REWRITE_CTE_COPIES_H */
