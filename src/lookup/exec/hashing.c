/*
 * hashing.c
 *		Giving a SubPlan back the hash table that a lookup took the place of.
 *
 * For few outer rows, a lookup that probes an index or filters its scan beats
 * the server's hashing of the whole subquery.  For many it does not.  So a
 * second state is made for the SubPlan while the executor starts, a hashed one,
 * and can later be copied over the first.  That passes no left value, and gets
 * all rows from the lookup.
 *
 * The copy is made during a call of the SubPlan.  What that call still reads of
 * its state, the test and the subquery's state, is the same in both.
 */
#include "postgres.h"

#include "executor/nodeSubplan.h"

#include "lookup/exec/hashing.h"

/* The caller runs the lookup, and has been started. */
void
sj_prepare_hashing(SjLookup *lookup, SubPlanState *caller)
{
	SubPlan *hashed = copyObject(caller->subplan);

	hashed->useHashTable = true;
	hashed->parParam = hashed->args = NIL;
	lookup->callers = lappend(lookup->callers, caller);
	lookup->hashed_callers = lappend(lookup->hashed_callers,
									 ExecInitSubPlan(hashed, caller->parent));
}

void
sj_go_back_to_hashing(SjLookup *lookup)
{
	ListCell *caller;
	ListCell *hashed;

	forboth (caller, lookup->callers, hashed, lookup->hashed_callers)
		*(SubPlanState *) lfirst(caller) = *(SubPlanState *) lfirst(hashed);
	lookup->callers = NIL;
	lookup->hashed_at_run = Max(lookup->runs, 1);
}
