/*
 * context.h
 *		What the stages of planning one statement tell each other.
 *
 * The server's hooks take no argument of ours, so the context is a global.
 */
#ifndef SJ_COMMON_CONTEXT_H
#define SJ_COMMON_CONTEXT_H

#include "nodes/params.h"
#include "nodes/pg_list.h"

#include "common/reasons.h"
#include "common/settings.h"

/* What was decided, in brief.  Unlike the decision log, it is always kept. */
typedef struct SjTally
{
	bits32 applied; /* SJ_FEATURE_BIT() of each feature that is in the plan */
	SjVerdict refusals[SJ_NUM_FEATURES]; /* the last, or else SJ_ACCEPT */
} SjTally;

/* What lasts for one call of the server's planner, on one variant. */
typedef struct SjPlanning
{
	/* Set before the call. */
	bool hands_off;		/* offer no path: the plan is to be stock's own */
	bool recheck_using; /* our join must run it; see join/plan/recheck.c */

	/* Set by the pathlist hooks. */
	List *join_notes;  /* see join/plan/join_notes.h */
	int steps;		   /* how often they were called */
	bool switched_off; /* another planner hook has turned our settings off */
	bool steered;	   /* we added or changed a path */
	bool trusts_key;   /* our semi join stands for a unique inner join */
} SjPlanning;

/* What lasts for one call of our planner hook, over all variants. */
typedef struct SjContext
{
	MemoryContext memory; /* outlasts the genetic optimizer's contexts */
	ParamListInfo params; /* the values that this plan is for, or NULL */
	bool is_cursor;		  /* CURSOR_OPT_FAST_PLAN */
	bool in_block;		  /* IsTransactionBlock(), before our subtransactions */
	bool explain_only;	  /* for pg_semijoin_explain(); the plan will not run */
	SjPlanning planning;

	/* Answers that are worked out once, each by the file that is named. */
	struct SjScanNotes *scans; /* plantree/scan_notes.c */
	List *plan_memos;		   /* plantree/memo.c */
	List *stand_ins;		   /* analyze/equality.c */

	/* What a cached plan depends on, unknown to the planner. */
	List *functions;	 /* OIDs */
	bool transient_plan; /* the age of the oldest snapshot */

	SjTally tally;
	bool logging;	 /* will anyone read the decisions? */
	List *decisions; /* SjDecision */
} SjContext;

/* That of the statement being planned, or NULL. */
extern SjContext *sj_context;

extern void sj_note_function(Oid function);

#endif /* SJ_COMMON_CONTEXT_H */
