/*
 * terms.h
 *		Expressions of finished plans, in a form that two plans can share.
 */
#ifndef SJ_CHECK_TERMS_H
#define SJ_CHECK_TERMS_H

#include "common/hashfn.h"
#include "nodes/plannodes.h"

/* A hash of what something means, whichever plan it stands in. */
typedef uint64 SjPrint;

typedef struct SjTerm
{
	SjPrint exact; /* equal prints compute the same, in the same way */
	SjPrint loose; /* equal prints are the same piece of the statement */

	bool can_fail; /* by itself, given its arguments */
	bool is_risky; /* it can fail, or an argument or its subplan can */
	bool has_call; /* it or an argument runs a subplan */
	bool is_fixed; /* built-in, and the same for the whole statement */
	List *args;	   /* SjTerm */
	int sure_args; /* how many of the first are always evaluated */

	/* If it runs a subplan. */
	const SubPlan *call;
	struct SjStep *callee;
	bool is_first_call; /* the callee's parameters are this call's values */
} SjTerm;

/* A row, as SjTerms that only stand for values: reading them is no risk. */
typedef List SjRow;

/* What the Vars and Params of one plan node refer to. */
typedef struct SjNames
{
	const PlannedStmt *stmt;
	SjTerm **params; /* the PARAM_EXEC values that are set above, or NULL */
	SjRow *outer;
	SjRow *inner;
	SjRow *index;	/* for INDEX_VAR */
	SjRow *scanned; /* a Subquery Scan's input */
	SjPrint table;	/* any other scan's */

	/* Fills in the call, the callee and what follows from them. */
	void (*link_call)(struct SjNames *names, SjTerm *term, const SubPlan *call);
	void *link_state;

	List *
		*fixed_values; /* collects those that can fail; NULL: they are risky */
	List *aggregates; /* collects the SjTerm of each, and of window functions */
} SjNames;

static inline SjPrint
sj_mix(SjPrint print, uint64 value)
{
	return hash_bytes_extended((unsigned char *) &value, sizeof(value), print);
}

extern SjPrint sj_mix_text(SjPrint print, const char *text);
extern SjTerm *sj_new_term(SjPrint print);
extern void sj_add_argument(SjTerm *term, SjTerm *argument);
extern SjTerm *sj_value_of(const SjTerm *term);
extern SjTerm *sj_term_of(SjNames *names, Node *expr);
extern SjRow *sj_row_of(SjNames *names, List *targets);
extern List *sj_terms_of(SjNames *names, List *nested_exprs);

#endif /* SJ_CHECK_TERMS_H */
