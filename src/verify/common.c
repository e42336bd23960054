/*
 * common.c
 *		What the self-checks share.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "utils/syscache.h"

#include "verify/common.h"

#ifdef USE_ASSERT_CHECKING

/* The log has it too, in case the statement's caller catches the error. */
void
sj_verify_fail(const char *what, const char *where)
{
	char *text = psprintf("pg_semijoin self-check failed: %s: %s", where, what);

	elog(LOG_SERVER_ONLY, "%s", text);
	elog(ERROR, "%s", text);
}

/* Would further calls go unseen?  A user's function may belie its label. */
bool
sj_verify_may_call(Oid function)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	Form_pg_proc form;
	bool unseen;

	if (!HeapTupleIsValid(tuple))
		return false;
	form = (Form_pg_proc) GETSTRUCT(tuple);
	unseen =
		form->provolatile != PROVOLATILE_VOLATILE &&
		(form->prolang == INTERNALlanguageId || form->prolang == ClanguageId);
	ReleaseSysCache(tuple);
	return unseen;
}

#endif
