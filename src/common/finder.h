/*
 * finder.h
 *		Searches an expression or a Query for a node that passes a test.
 *
 * The test is called for each node that is not NULL, before that node's
 * children, and may be given a List.  The search ends when it returns true.
 * A test that only collects or changes things always returns false.
 */
#ifndef SJ_COMMON_FINDER_H
#define SJ_COMMON_FINDER_H

#include "nodes/nodes.h"

/* What a test is told, beside its node. */
typedef struct SjFinder
{
	void *arg;			/* the caller's */
	const Node *parent; /* the node above, or NULL for the first */
	Index depth;		/* varlevelsup of a Var of the level searched */
	bool skip_children; /* the test may set this, for its node alone */
} SjFinder;

typedef bool (*SjNodeTest)(Node *node, SjFinder *finder);

extern bool sj_find_in_expr(const void *expr, SjNodeTest test, void *arg);
extern bool sj_find_in_query(const void *tree, SjNodeTest test, void *arg,
							 int flags);

#endif /* SJ_COMMON_FINDER_H */
