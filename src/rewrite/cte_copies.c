/*
 * cte_copies.c
 *		Gives each reference to a rewritten CTE a copy of its own.
 *
 * No key filter can enter a materialized CTE, so that aggregates the whole
 * table.  An inlined copy takes another scan, but aggregates only the keys that
 * its reader asks for.
 */
#include "postgres.h"

#include "analyze/effects.h"
#include "rewrite/cte_copies.h"

/* Each copy adds a scan of the table, so more cannot pay. */
#define MAX_CTE_COPIES 4

/* The shared CTE around a level, if each reference may have its own copy. */
CommonTableExpr *
sj_find_copyable_cte(SjQueryLevel *level)
{
	while (level->cte == NULL && level->references != NIL)
		level = level->parent;

	/* Copies of CTEs that read CTEs would multiply. */
	if (level->cte == NULL || level->reads_cte ||
		level->cte->ctematerialized != CTEMaterializeDefault ||
		level->cte->cterefcount < 2 ||
		level->cte->cterefcount > MAX_CTE_COPIES ||
		level->query->commandType != CMD_SELECT ||
		!sj_is_repeatable(level, level->query))
		return NULL;
	return level->cte;
}

static void
set_materialized(List *ctes, CTEMaterialize materialized)
{
	ListCell *lc;

	foreach (lc, ctes)
		lfirst_node(CommonTableExpr, lc)->ctematerialized = materialized;
}

/* A copy of the statement in which these CTEs are NOT MATERIALIZED. */
Query *
sj_copy_ctes(Query *statement, List *ctes)
{
	Query *copy;

	set_materialized(ctes, CTEMaterializeNever);
	copy = copyObject(statement);
	set_materialized(ctes, CTEMaterializeDefault);
	return copy;
}
