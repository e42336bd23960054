/*
 * attempt.c
 *		Runs something that the stock server might not, and hides its errors.
 */
#include "postgres.h"

#include "utils/resowner.h"

#include "compat.h"
#include "exec/attempt.h"

/* A cancellation, a deadlock or a conflict is about the whole statement. */
static bool
ends_statement(int code)
{
	int category = ERRCODE_TO_CATEGORY(code);

	return category == ERRCODE_OPERATOR_INTERVENTION ||
		   category == ERRCODE_TRANSACTION_ROLLBACK ||
		   code == ERRCODE_LOCK_NOT_AVAILABLE;
}

/*
 * Returns whether the action ran to its end.  It must write nothing, and touch
 * no state of the running plan, which an error would leave half changed.  The
 * locks that it takes may be gone afterwards.
 */
bool
sj_attempt(void (*action)(void *arg), void *arg, bool may_fail)
{
	MemoryContext memory = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	if (!may_fail)
	{
		action(arg);
		return true;
	}
	if (!sj_can_begin_subtransaction())
		return false;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(memory);
	PG_TRY();
	{
		action(arg);

		/* A commit may start a new command, which parallel mode forbids. */
		if (IsInParallelMode())
			RollbackAndReleaseCurrentSubTransaction();
		else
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
