/*
 * terms.h
 *		Expressions of finished plans, in a form that two plans can share.
 */
#ifndef SJ_CHECK_TERMS_H
#define SJ_CHECK_TERMS_H

#include "common/hashfn.h"
#include "nodes/plannodes.h"

/* A hash of what something means, whichever plan it stands in. */
typedef uint64 SjFingerprint;

typedef struct SjTerm
{
	SjFingerprint exact; /* if equal, they compute the same in the same way */
	SjFingerprint loose; /* if equal, they are one piece of the statement */

	bool can_fail;	  /* by itself, given its arguments */
	bool is_risky;	  /* it can fail, or an argument or its subplan can */
	bool has_call;	  /* it or an argument runs a subplan */
	bool is_row_free; /* built in, and the same for the whole statement */
	List *args;		  /* SjTerm */
	int sure_args;	  /* how many of the first are always evaluated */

	/* If it runs a subplan. */
	const SubPlan *call;
	struct SjCheckNode *callee;
	bool is_first_call; /* the callee's Params stand for this call's args */
} SjTerm;

/* What the Vars and Params of one plan node refer to. */
typedef struct SjTermScope
{
	const PlannedStmt *stmt;
	SjTerm **params; /* the PARAM_EXEC values that are set above, or NULL */

	/* Collects the row-free expressions that can fail.  If NULL, they are
	 * risky. */
	List **startup_values;

	/* Describes a subplan, and fills in the term that calls it. */
	void (*link_call)(struct SjTermScope *scope, SjTerm *term,
					  const SubPlan *call);

	/* Rows, as lists of the SjTerms that sj_value_of() gives. */
	List *outer;
	List *inner;
	List *index;		 /* for INDEX_VAR */
	List *scanned;		 /* a SubqueryScan's input */
	SjFingerprint table; /* what any other scan reads */

	List *aggregates; /* collects the SjTerm of each Aggref and WindowFunc */
} SjTermScope;

static inline SjFingerprint
sj_mix(SjFingerprint fingerprint, uint64 value)
{
	return hash_bytes_extended((unsigned char *) &value, sizeof(value),
							   fingerprint);
}

extern SjFingerprint sj_mix_text(SjFingerprint fingerprint, const char *text);
extern SjTerm *sj_new_term(SjFingerprint fingerprint);
extern void sj_add_argument(SjTerm *term, SjTerm *argument);
extern SjTerm *sj_value_of(const SjTerm *term);
extern SjTerm *sj_term_of(SjTermScope *scope, Node *expr);
extern List *sj_row_of(SjTermScope *scope, List *targets);
extern List *sj_terms_of(SjTermScope *scope, List *nested_exprs);

#endif /* SJ_CHECK_TERMS_H */
