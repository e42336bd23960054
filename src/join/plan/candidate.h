/*
 * candidate.h
 *		A join that the node might run: its keys, residual and output columns.
 */
#ifndef SJ_JOIN_PLAN_CANDIDATE_H
#define SJ_JOIN_PLAN_CANDIDATE_H

#include "nodes/pathnodes.h"

#include "common/decision.h"
#include "nodes/join.h"

typedef struct SjKeyClause
{
	SjJoinKeySpec spec; /* but for its columns, which create.c assigns */
	Expr *clause;
	Expr *exprs[SJ_NUM_SIDES];
	double right_values; /* estimated, only for a wide NOT IN */
} SjKeyClause;

typedef struct SjCandidate
{
	PlannerInfo *root;
	RelOptInfo *joinrel;
	RelOptInfo *rels[SJ_NUM_SIDES];
	JoinType jointype;
	SemiAntiJoinFactors factors;
	PathTarget *target; /* the joinrel's, which the planner may replace */
	List *restrictlist;

	List *keys;			 /* SjKeyClause, the NULL-aware ones last */
	int null_aware_keys; /* those in which a NULL matches all */
	int null_safe_keys;	 /* those in which a NULL matches a NULL */
	List *residual; /* the other clauses, in the order that stock tests them */
	bool has_keys_in_residual; /* equalities that stock may test first */
	List *output_quals; /* of an anti join: tested on the rows that come out */
	List *witnesses;	/* SjWitnessRule, or NIL if all right rows are needed */
	struct SjSearchClause *search; /* if the rows must also be sorted */
	int flags;					   /* the SJ_FLAG_* that all its paths share */

	double distinct[SJ_NUM_SIDES]; /* estimated number of keys */
	Selectivity passing; /* share of right rows that a key filter lets by */
	SjFeature feature;	 /* the one that its paths are offered for */
} SjCandidate;

extern void sj_candidate_split_clauses(SjCandidate *join, bool null_aware);
extern bool sj_candidate_reads_only_keys(const SjCandidate *join);
extern bool sj_candidate_is_ordinary(const SjCandidate *join);
extern bool sj_candidate_can_output(const SjCandidate *join);
extern List *sj_candidate_key_exprs(const SjCandidate *join, SjSideId side);
extern bool sj_candidate_reads(const SjCandidate *join, SjSideId side,
							   Expr *expr);

extern Expr *sj_identity_column(const PlannerInfo *root, Expr *column);
extern int sj_column_position(const List *exprs, const Expr *column);

/* Is it a value that a child's target list has, not one to be computed? */
static inline bool
sj_is_column(const Expr *expr)
{
	return IsA(expr, Var) || IsA(expr, PlaceHolderVar);
}

#endif /* SJ_JOIN_PLAN_CANDIDATE_H */
