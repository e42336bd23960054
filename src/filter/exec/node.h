/*
 * node.h
 *		What the collector and the relay have in common; see nodes/filter.h.
 */
#ifndef SJ_FILTER_EXEC_NODE_H
#define SJ_FILTER_EXEC_NODE_H

#include "filter/exec/targets.h"

typedef struct SjFilterNode
{
	CustomScanState css;
	List *specs; /* SjFilterSpec */
	SjTargets found;
	uint64 rows_removed;  /* by this process */
	uint64 rows_reported; /* of those, in nfiltered2 */
} SjFilterNode;

extern void sj_filter_node_begin(SjFilterNode *node, EState *estate,
								 int eflags);
extern void sj_filter_node_init_filter(SjFilterNode *node, int position,
									   SjFilter *filter);
extern void sj_filter_node_rescan(CustomScanState *css);
extern void sj_filter_node_report(CustomScanState *css);
extern void sj_filter_node_end(CustomScanState *css);
extern void sj_filter_node_explain(CustomScanState *css, List *ancestors,
								   ExplainState *es);

#endif /* SJ_FILTER_EXEC_NODE_H */
