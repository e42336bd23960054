/*
 * query_level.h
 *		A statement seen as a tree of query levels.
 */
#ifndef SJ_ANALYZE_QUERY_LEVEL_H
#define SJ_ANALYZE_QUERY_LEVEL_H

#include "nodes/parsenodes.h"

#include "common/decision.h"

/*
 * One conjunct of a WHERE clause or of an inner join's ON clause.  Unless it
 * has a subquery it is in normal form, which the join tree need not be.
 */
typedef struct SjCondition
{
	Node *expr;	 /* NULL once a rewrite has taken it */
	Node **home; /* the WHERE or ON that it belongs to */

	/* Set by sj_find_reads(). */
	Bitmapset *tables; /* range table indexes that it reads */
	bool correlated;   /* does it read an enclosing level? */
} SjCondition;

/*
 * The part of a join tree that is on the nullable side of no outer join.  Its
 * conditions hold for every row that comes out, so they can all move to WHERE.
 */
typedef struct SjJoinScope
{
	Bitmapset *tables;
	List *conditions;	 /* SjCondition */
	List *outer_joins;	 /* JoinExpr, where the scope ends */
	List *reduced_joins; /* JoinExpr: outer as written, but a condition drops
						  * their NULL-filled rows, so they count as inner */
	List *clauses;		 /* every Node ** that can be a condition's home */
} SjJoinScope;

/* An entry of some level's range table. */
typedef struct SjReference
{
	struct SjQueryLevel *level;
	int rtindex;
} SjReference;

typedef struct SjQueryLevel
{
	Query *query;
	struct SjQueryLevel *parent;
	struct SjQueryLevel *top; /* the statement itself */
	SjJoinScope scope;

	/* Who takes the rows: a sublink, range table entries, or the client. */
	SubLink *sublink;
	bool negated;			/* the sublink stands directly under NOT */
	SjCondition *condition; /* the parent's, if it is just that */
	CommonTableExpr *cte;	/* set if this is the body of a CTE */
	List *references;		/* SjReference; several for a shared CTE */

	struct SjQueryLevel **inputs; /* by range table index; NULL for a table */
	List *ctes;					  /* SjQueryLevel */
	List *sublinks;				  /* SjQueryLevel */
	bool reads_cte;				  /* here or at any level below */
	bool in_recursion;			  /* inside a recursive CTE */
	bool under_recheck;			  /* EvalPlanQual can run a level above */

	/* Answers kept so that no question is asked twice. */
	List **reads;				/* see reads.c */
	struct SjUse **output_uses; /* see reads.c */
	bool duplicates_known;		/* see duplicates.c */
	SjVerdict duplicates;
	bool traits_below_known; /* see traits.c */
	bits32 traits_below;
	bool grouping_sets_known;
	bool under_grouping_sets;
	List *unique_answers;	/* see unique_keys.c */
	bool correlation_known; /* see correlation.c */
	bool correlated;
	bool row_marks_known; /* see row_marks.c */
	bool row_marks;
	bool effects_known; /* see effects.c */
	bool own_effects;
} SjQueryLevel;

extern List *sj_collect_levels(Query *statement);
extern void sj_find_scope(Node *jointree, SjJoinScope *scope);
extern List *sj_conjuncts(Node *clause);
extern void sj_add_condition(SjQueryLevel *level, Node *expr);
extern void sj_store_conditions(SjQueryLevel *level);
extern Node *sj_preserved_side(const JoinExpr *join);
extern Node *sj_nullable_side(const JoinExpr *join);
extern List *sj_beyond_scope(const JoinExpr *join);
extern bool sj_is_materialized_cte(const SjQueryLevel *level);
extern bool sj_can_be_rechecked(const Query *query);
extern bool sj_is_sublink(const SjQueryLevel *level, SubLinkType type);
extern Query sj_clauses_above_joins(const Query *query);

#endif /* SJ_ANALYZE_QUERY_LEVEL_H */
