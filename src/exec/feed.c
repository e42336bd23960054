/*
 * feed.c
 *		Key filters for the hash joins that produce the left side.
 *
 * A small left side is often what remains of a large table after joins with
 * small ones.  Each such hash join gets a filter made from its hash table, for
 * the scan on its outer side.
 *
 * A filter must not outlive the table that it was made from.  So only those
 * joins get one that are rescanned no more often than our node, which rules out
 * the inner side of a nested loop.
 */
#include "postgres.h"

#include "executor/hashjoin.h"
#include "miscadmin.h"

#include "exec/feed.h"
#include "exec/trace.h"

/* They share half of the memory for filters. */
#define MAX_FEEDS 4

typedef struct SjFeed
{
	SjNode *node;
	HashJoinState *join;
	AttrNumber inner_column;
	TupleTableSlot *slot;
	SjKey key; /* left is the join's outer side */
	SjFilter filter;
	double rows_seen;
	bool tried;
} SjFeed;

static void
note_inner_keys(SjFilter *filter, void *arg)
{
	SjFeed *feed = arg;
	HashJoinTable table = feed->join->hj_HashTable;

	for (int i = 0; i < table->nbuckets; i++)
	{
		for (HashJoinTuple tuple = table->buckets.unshared[i]; tuple != NULL;
			 tuple = tuple->next.unshared)
		{
			bool isnull;
			Datum value;

			ExecStoreMinimalTuple(HJTUPLE_MINTUPLE(tuple), feed->slot, false);
			value = slot_getattr(feed->slot, feed->inner_column, &isnull);
			if (!isnull)
				sj_filter_note(filter, value);
		}
	}
	ExecClearTuple(feed->slot);
}

/*
 * The outer side runs, so the hash table is either absent or complete.  Wait
 * until the scan has shown itself larger, or the filter might not pay.
 */
static void
build_when_due(void *arg, int nrows)
{
	SjFeed *feed = arg;
	HashJoinTable table = feed->join->hj_HashTable;

	feed->rows_seen += nrows;
	if (feed->tried || table == NULL ||
		feed->rows_seen < 2 * table->totalTuples + BLCKSZ)
		return;

	feed->tried = true;
	if (table->nbatch == 1 && table->parallel_state == NULL)
		sj_filter_build(&feed->filter, feed->node->memory,
						feed->node->budget.filters / 2 / MAX_FEEDS,
						note_inner_keys, feed);
}

/* Returns NULL if the clause gives no filter. */
static SjFeed *
make_feed(SjNode *node, HashJoinState *join, const OpExpr *clause,
		  List **targets)
{
	PlanState *ps = &node->css.ss.ps;
	Var *outer = sj_plain_var(linitial(clause->args));
	Var *inner = sj_plain_var(lsecond(clause->args));
	SjTrace trace = {.reach = SJ_REACH_STREAMING};
	SjFeed *feed;
	ListCell *lc;

	if (outer == NULL || inner == NULL ||
		sj_key_kind(clause->opno, clause->inputcollid) == SJ_KIND_OTHER)
		return NULL;

	feed = palloc0(sizeof(SjFeed));
	trace.filter = &feed->filter;
	feed->filter = (SjFilter){.key = &feed->key, .built_from = SJ_RIGHT};
	sj_key_init(&feed->key, clause->opno, clause->inputcollid,
				ps->ps_ExprContext->ecxt_per_tuple_memory);
	sj_trace(&trace, outerPlanState(join), outer->varattno);
	if (trace.targets == NIL)
		return NULL;

	feed->node = node;
	feed->join = join;
	feed->inner_column = inner->varattno;
	feed->slot = ExecInitExtraTupleSlot(ps->state,
										ExecGetResultType(innerPlanState(join)),
										&TTSOpsMinimalTuple);
	foreach (lc, trace.targets)
	{
		SjTarget *target = lfirst(lc);

		target->skipped = &node->stats.rows_skipped[SJ_LEFT];
		target->waiting = build_when_due;
		target->arg = feed;
	}

	*targets = list_concat(*targets, trace.targets);
	return feed;
}

static bool
can_feed(const PlanState *ps)
{
	return IsA(ps, HashJoinState) && !ps->plan->parallel_aware &&
		   (((Join *) ps->plan)->jointype == JOIN_INNER ||
			((Join *) ps->plan)->jointype == JOIN_SEMI);
}

/* The lowest joins see the most rows, so they come first. */
static List *
add_feeds(List *feeds, SjNode *node, PlanState *ps, List **targets)
{
	SjFeed *feed;

	check_stack_depth();
	if (!IsA(ps, HashJoinState) && !IsA(ps, HashState) &&
		!IsA(ps, NestLoopState) && !IsA(ps, MergeJoinState) &&
		!IsA(ps, SortState))
		return feeds;

	feeds = add_feeds(feeds, node, outerPlanState(ps), targets);
	if (IsA(ps, HashJoinState) || IsA(ps, MergeJoinState))
		feeds = add_feeds(feeds, node, innerPlanState(ps), targets);
	if (!can_feed(ps) || list_length(feeds) == MAX_FEEDS)
		return feeds;

	feed = make_feed(
		node, (HashJoinState *) ps,
		linitial_node(OpExpr, ((HashJoin *) ps->plan)->hashclauses), targets);
	return feed != NULL ? lappend(feeds, feed) : feeds;
}

/* Returns the feeds, and adds their targets to the list. */
List *
sj_feeds_find(SjNode *node, List **targets)
{
	return add_feeds(NIL, node, node->sides[SJ_LEFT].child, targets);
}

void
sj_feeds_reset(List *feeds)
{
	ListCell *lc;

	foreach (lc, feeds)
	{
		SjFeed *feed = lfirst(lc);

		sj_filter_clear(&feed->filter);
		feed->rows_seen = 0;
		feed->tried = false;
	}
}
