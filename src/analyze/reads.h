/*
 * reads.h
 *		Where a level's columns are read, and what becomes of their values.
 */
#ifndef SJ_ANALYZE_READS_H
#define SJ_ANALYZE_READS_H

#include "analyze/query_level.h"

typedef enum SjReadPlace
{
	SJ_IN_CONDITION, /* a condition of the level's scope */
	SJ_IN_OUTPUT,	 /* the target list */
	SJ_ABOVE_JOINS,	 /* GROUP BY, HAVING, RETURNING and the like */
	SJ_AMONG_JOINS	 /* an outer join, a lateral item or a join's alias */
} SjReadPlace;

/* One mention of a column. */
typedef struct SjRead
{
	Var *var;
	AttrNumber column; /* zero for the whole row */
	SjReadPlace place;
	SjCondition *condition; /* for SJ_IN_CONDITION */
	TargetEntry *output;	/* for SJ_IN_OUTPUT */
	const Node *consumer;	/* the OpExpr or NullTest on it, or NULL */
} SjRead;

/* All that happens to a column's values, at any level. */
typedef struct SjUse
{
	bool needed;
	bool exposed;	 /* more happens than NULL tests and these operators */
	List *operators; /* OpExpr, with only opno and inputcollid set */
} SjUse;

extern void sj_find_reads(SjQueryLevel *level);
extern List *sj_reads_of(SjQueryLevel *level, int rtindex);
extern void sj_add_read_use(SjQueryLevel *level, const SjRead *read,
							SjUse *use);
extern const SjUse *sj_output_use(SjQueryLevel *level,
								  const TargetEntry *output);
extern bool sj_output_is_unused(SjQueryLevel *level, const TargetEntry *output);

#endif /* SJ_ANALYZE_READS_H */
