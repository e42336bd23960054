/*
 * context.h
 *		What the stages of planning one statement tell each other.
 *
 * The server's hooks take no argument of ours, so the context is a global.
 */
#ifndef SJ_CONTEXT_H
#define SJ_CONTEXT_H

#include "nodes/pg_list.h"

/* What lasts for one call of the server's planner, on one variant. */
typedef struct SjPlanning
{
	const struct SjRechecks *rechecks; /* see plan/recheck.h; may be NULL */
	List *join_notes;				   /* see plan/join_notes.h */
	struct SjScanNotes *scans;		   /* see attach/scan_notes.h */
} SjPlanning;

typedef struct SjContext
{
	struct SjContext *outer; /* planning may run a function that plans */
	MemoryContext memory;	 /* outlasts the genetic optimizer's contexts */
	SjPlanning planning;

	bool logging;	 /* will anyone read the decisions? */
	List *decisions; /* SjDecision */
} SjContext;

/* That of the statement being planned, or NULL. */
extern SjContext *sj_context;

extern void sj_enter_context(SjContext *context);
extern void sj_leave_context(SjContext *context);

#endif /* SJ_CONTEXT_H */
