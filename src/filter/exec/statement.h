/*
 * statement.h
 *		What the key filters of one running statement share.
 */
#ifndef SJ_FILTER_EXEC_STATEMENT_H
#define SJ_FILTER_EXEC_STATEMENT_H

#include "lib/ilist.h"
#include "nodes/execnodes.h"

#include "filter/exec/key_filter.h"

typedef struct SjFilterStatement
{
	EState *estate;
	SjFilterMemory memory; /* work_mem, for the filters of all hash joins */

	/* By plan_node_id, since a PlanState has no field for an extension. */
	struct SjFilteredNode **nodes;
	int nnodes;

	dlist_node link;
	MemoryContextCallback cleanup;
} SjFilterStatement;

/* The one that was last asked for, or NULL. */
extern SjFilterStatement *sj_last_filter_statement;

extern SjFilterStatement *sj_find_filter_statement(const EState *estate);
extern SjFilterStatement *sj_begin_filter_statement(EState *estate);

/* It is made when first asked for, and lasts as long as the executor state. */
static inline SjFilterStatement *
sj_filter_statement(EState *estate)
{
	SjFilterStatement *last = sj_last_filter_statement;

	return likely(last != NULL && last->estate == estate)
			   ? last
			   : sj_begin_filter_statement(estate);
}

#endif /* SJ_FILTER_EXEC_STATEMENT_H */
