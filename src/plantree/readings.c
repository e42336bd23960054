/*
 * readings.c
 *		Who reads each node of a finished plan, and how far.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "plantree/exprs.h"
#include "plantree/node_traits.h"
#include "plantree/readings.h"
#include "plantree/walk.h"

SjReading
sj_result_reading(const PlannedStmt *stmt)
{
	return (SjReading){NULL, stmt->planTree, true, SJ_FINISHED_WITH_STATEMENT};
}

SjReading
sj_input_reading(const SjReading *parent, Plan *input)
{
	SjInputTraits traits = sj_input_traits(parent->plan, input, parent->once);
	SjReading reading = {parent, input,
						 parent->once && !(traits & SJ_INPUT_RESCANNED),
						 SJ_UNFINISHED};

	if (traits & SJ_INPUT_ALL_FIRST)
		reading.extent = SJ_FINISHED;
	else if (sj_input_is_finished(traits, true))
		reading.extent = parent->extent;
	return reading;
}

static void
find_readers(const PlannedStmt *stmt, SjReading here, SjReaders *all)
{
	SjReading *reading = memcpy(palloc(sizeof(SjReading)), &here, sizeof(here));
	Plan *plan = here.plan;
	List *calls = sj_subplans_in((Node *) sj_plan_expressions(stmt, plan));
	SjReaders *readers;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(plan, CteScan))
	{
		readers = &all[((CteScan *) plan)->ctePlanId - 1];
		readers->scans = lappend(readers->scans, reading);
	}
	foreach (lc, list_concat(calls, plan->initPlan))
	{
		readers = &all[lfirst_node(SubPlan, lc)->plan_id - 1];
		readers->calls = lappend(readers->calls, lfirst(lc));
	}
	foreach (lc, sj_plan_children(plan))
		if (lfirst(lc) != NULL)
			find_readers(stmt, sj_input_reading(reading, lfirst(lc)), all);
}

SjReaders *
sj_find_readers(const PlannedStmt *stmt)
{
	SjReaders *all = palloc0(list_length(stmt->subplans) * sizeof(SjReaders));
	ListCell *lc;

	find_readers(stmt, sj_result_reading(stmt), all);
	foreach (lc, stmt->subplans)
		if (lfirst(lc) != NULL)
			find_readers(stmt, (SjReading){.plan = lfirst(lc)}, all);
	return all;
}
