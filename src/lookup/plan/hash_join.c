/*
 * hash_join.c
 *		A lookup on the outer side of a hash join that is rescanned.
 *
 *		SELECT (SELECT sum(price) FROM orders o JOIN items i ON i.ord = o.id
 *				WHERE o.customer = c.id) FROM customers c
 *
 * Each run hashes a customer's few orders, and then reads all the items.  The
 * lookup returns just the items whose keys are in the hash table.  The join
 * still tests them, and gets them in the same order.
 */
#include "postgres.h"

#include "optimizer/cost.h"

#include "common/compat.h"
#include "lookup/plan/clauses.h"
#include "lookup/plan/hash_join.h"
#include "nodes/filter.h"
#include "plantree/exprs.h"
#include "plantree/hazards.h"
#include "plantree/hidden_rows.h"
#include "plantree/params.h"

/* The outer side must be expected to read so many rows for each that joins. */
#define MIN_ROWS_PER_MATCH 16

static bool
is_selective(const Plan *join)
{
	return outerPlan(join)->total_cost >=
		   MIN_ROWS_PER_MATCH * cpu_tuple_cost *
			   Max(innerPlan(join)->plan_rows, join->plan_rows);
}

/* The outer side's operand is the left one in each of the clauses. */
static List *
find_keys(const SjLookupSite *site, HashJoin *join)
{
	bool hidden = sj_plan_sees_hidden_rows(site->stmt, &join->join.plan);
	List *keys = NIL;
	ListCell *lc;

	foreach (lc, join->hashclauses)
	{
		OpExpr *clause = lfirst_node(OpExpr, lc);
		SjLookupKey *key = sj_make_lookup_key(clause, clause->opno, SJ_LEFT,
											  SJ_NULL_MATCHES_NOTHING);

		if (key == NULL || list_length(keys) == SJ_MAX_LOOKUP_KEYS ||
			sj_subplans_in(clause) != NIL ||
			bms_overlap(sj_params_in(site->stmt, key->row_value),
						site->visit.innermost) ||
			(hidden && key->may_leak) ||
			!sj_key_may_go_first(site, key, clause, hidden))
			continue;

		key->row_value = sj_as_scanned_row(key->row_value);
		keys = lappend(keys, key);
	}
	return keys;
}

bool
sj_attach_hash_lookup(const SjLookupSite *site, HashJoin *join)
{
	Plan *plan = &join->join.plan;
	Plan *input = outerPlan(plan);
	SjLookupSpec spec = {.kind = SJ_LOOKUP_HASH,
						 .copies_matter = true,
						 .handed_param = -1,
						 .filter_key = -1};
	const PlannedStmt *stmt = site->stmt;
	Bitmapset *columns = NULL;
	SjKeeping keeping;

	if (!bms_overlap(sj_params_below(stmt, innerPlan(plan)),
					 site->visit.innermost) ||
		bms_overlap(sj_params_below(stmt, input), site->visit.innermost) ||
		plan->parallel_aware ||
		!sj_drops_unmatched_outer_rows(join->join.jointype) ||
		!(site->pass->forced || is_selective(plan)))
		return false;

	spec.keys = find_keys(site, join);
	if (spec.keys == NIL || (sj_plan_hazards(stmt, plan) & SJ_REMEMBERS_RUNS))
		return false;
	keeping = sj_judge_site(site, input, (Node *) join->hashclauses);
	if (keeping.verdict != SJ_ACCEPT)
		return false;

	spec.input_params = sj_params_below(stmt, input);
	sj_columns_read(plan, input, &columns);
	spec.columns = sj_column_numbers(columns, NULL);
	outerPlan(plan) = sj_wrap_in_lookup(site, input, &keeping, &spec);
	return true;
}
