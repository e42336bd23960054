/*
 * scan_filter.h
 *		Applying key filters inside another plan node.
 */
#ifndef SJ_FILTER_SCAN_FILTER_H
#define SJ_FILTER_SCAN_FILTER_H

#include "nodes/execnodes.h"

#include "filter/key_filter.h"

/* One filter at one place in the plan. */
typedef struct SjTarget
{
	SjFilter *filter;
	PlanState *node;
	bool on_table; /* the column is the Seq Scan's table's, not the output's */
	AttrNumber column;
	int width;

	/* Rows above are grouped, so all rows of a key must share one fate. */
	bool whole_groups;

	uint64 *skipped;

	/* If set, called with each count of rows that pass for want of a filter. */
	void (*waiting)(void *arg, int nrows);
	void *arg;

	/* Private to scan_filter.c: */
	int offset; /* in a tuple without NULLs, or -1 if it varies */
	int tested;
	int rejected;
	int pause;
} SjTarget;

extern void sj_target_attach(SjTarget *target);

#endif /* SJ_FILTER_SCAN_FILTER_H */
