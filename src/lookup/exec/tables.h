/*
 * tables.h
 *		A lookup's own reading of the tables that its child scans.
 */
#ifndef SJ_LOOKUP_EXEC_TABLES_H
#define SJ_LOOKUP_EXEC_TABLES_H

#include "nodes/execnodes.h"

#include "nodes/lookup.h"

typedef struct SjOpenTable
{
	const SjLookupTable *spec;
	Relation relation;
	TupleTableSlot *slot; /* see sj_table_slot() */
	bool is_like_first;	  /* its columns have the same numbers */
} SjOpenTable;

typedef struct SjTables
{
	const SjTableSet *set;
	EState *estate;
	List *open;			 /* SjOpenTable; none for a pruned partition */
	TupleTableSlot *row; /* virtual, numbered as the first table is */
	ProjectionInfo *output;

	/* The scan of them all: */
	int current;
	struct TableScanDescData *scan;
} SjTables;

extern SjTables *sj_tables_create(SjTableSet *set, PlanState *node,
								  PlanState *child);
extern TupleTableSlot *sj_table_slot(SjTables *tables, SjOpenTable *table);
extern TupleTableSlot *sj_table_row(SjTables *tables, const SjOpenTable *table);

extern TupleTableSlot *sj_tables_next(SjTables *tables);
extern bool sj_tables_row_has_moved(const SjTables *tables);
extern void sj_tables_rewind(SjTables *tables);

#endif /* SJ_LOOKUP_EXEC_TABLES_H */
