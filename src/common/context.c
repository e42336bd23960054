/*
 * context.c
 *		What the stages of planning one statement tell each other.
 */
#include "postgres.h"

#include "common/context.h"

SjContext *sj_context = NULL;

/* Have a cached plan of this statement made again once the function changes. */
void
sj_note_function(Oid function)
{
	MemoryContext outer = MemoryContextSwitchTo(sj_context->memory);

	sj_context->functions =
		list_append_unique_oid(sj_context->functions, function);
	MemoryContextSwitchTo(outer);
}
