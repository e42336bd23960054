/*
 * attempt.c
 *		Work that the statement can do without, should it fail.
 *
 * In "$1 <> 0 AND k NOT IN (SELECT 10 / $1 ...)" the planner may find the first
 * condition false and drop the second unseen.  Once a rewrite has put the two
 * in different clauses, it computes 10 / 0.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "planner/attempt.h"

/* A parallel operation allows no subtransaction to end a command. */
bool
sj_can_attempt(void)
{
	return !IsInParallelMode();
}

/* Cancels, timeouts, deadlocks and conflicts are meant for the statement. */
static bool
ends_statement(int code)
{
#ifdef USE_ASSERT_CHECKING
	/* It means that a rewrite has made an invalid Query. */
	if (code == ERRCODE_INTERNAL_ERROR)
		return true;
#endif
	return ERRCODE_TO_CATEGORY(code) == ERRCODE_OPERATOR_INTERVENTION ||
		   ERRCODE_TO_CATEGORY(code) == ERRCODE_TRANSACTION_ROLLBACK ||
		   code == ERRCODE_LOCK_NOT_AVAILABLE;
}

bool
sj_succeeds(void (*work)(void *state), void *state)
{
	MemoryContext memory = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(memory);
	PG_TRY();
	{
		work(state);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(memory);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(memory);
	CurrentResourceOwner = owner;

	if (error != NULL && ends_statement(error->sqlerrcode))
		ReThrowError(error);
	return error == NULL;
}
