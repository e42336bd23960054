/*
 * search.h
 *		Searches everything that evaluating a node may run.
 */
#ifndef SJ_ANALYZE_SEARCH_H
#define SJ_ANALYZE_SEARCH_H

#include "nodes/pathnodes.h"

#include "analyze/query_level.h"

/* Looks at one node, and not below it.  The parent may be NULL. */
typedef bool (*SjNodeTest)(Node *node, const Node *parent);

/* Give the node's level before planning, and its PlannerInfo afterwards. */
extern bool sj_search(SjQueryLevel *level, PlannerInfo *root, Node *node,
					  SjNodeTest test);

extern SubPlan *sj_initplan_of(PlannerInfo *root, const Param *param);

#endif /* SJ_ANALYZE_SEARCH_H */
