/*
 * stock_scans.h
 *		Which tables stock's plan scans only once, however often it is run.
 */
#ifndef SJ_PLANTREE_STOCK_SCANS_H
#define SJ_PLANTREE_STOCK_SCANS_H

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

/* The entry may be of another plan of the statement. */
extern bool sj_stock_scans_once(const PlannedStmt *stock,
								const RangeTblEntry *table);

#endif /* SJ_PLANTREE_STOCK_SCANS_H */
