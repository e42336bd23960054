/*
 * residual.h
 *		Testing the current left row against a key's right rows.
 *
 * The whole residual is tested on real right rows, so none passes wrongly.  If
 * one matches, it is left as the current right row.
 */
#ifndef SJ_JOIN_EXEC_RESIDUAL_H
#define SJ_JOIN_EXEC_RESIDUAL_H

#include "join/exec/node.h"

extern bool sj_matches_kept_row(SjNode *node, SjTable *table, SjEntry *entry,
								int *gap);

static inline bool
sj_matches_witness(SjNode *node, SjRow *const *witnesses)
{
	for (int i = 0; i < node->summary.nwitnesses; i++)
	{
		if (witnesses[i] == NULL)
			continue;
		sj_tuple_unpack(&node->sides[SJ_RIGHT].tuple, witnesses[i]);
		if (sj_residual_holds(node))
			return true;
	}
	return false;
}

#endif /* SJ_JOIN_EXEC_RESIDUAL_H */
