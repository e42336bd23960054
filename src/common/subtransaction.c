/*
 * subtransaction.c
 *		Runs work in a subtransaction, so that its errors can be caught.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "common/subtransaction.h"

/*
 * Returns the error that the work raised, or NULL.  With "keep", the work
 * allocates in the caller's context, and is rolled back only on an error.
 * Without, its memory, locks and settings always go with the subtransaction.
 */
ErrorData *
sj_run_in_subtransaction(void (*work)(void *arg), void *arg, bool keep)
{
	MemoryContext memory = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	if (keep)
		MemoryContextSwitchTo(memory);
	PG_TRY();
	{
		work(arg);
		if (keep)
			ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(memory);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();

	if (!keep || error != NULL)
		RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(memory);
	CurrentResourceOwner = owner;
	return error;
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

/* For work that the statement can do without.  False if it raised an error. */
bool
sj_succeeds(void (*work)(void *arg), void *arg)
{
	ErrorData *error = sj_run_in_subtransaction(work, arg, true);

	if (error != NULL && ends_statement(error->sqlerrcode))
		ReThrowError(error);
	return error == NULL;
}
