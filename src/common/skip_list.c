/*
 * skip_list.c
 *		pg_semijoin.skip_query_ids: the statements to leave alone.
 */
#include "postgres.h"

#include "utils/plancache.h"
#include "utils/varlena.h"

#include "common/compat.h"
#include "common/skip_list.h"

/* The ids, ended by zero, which is that of no statement. */
static const int64 *skipped = NULL;

static bool
parse_id(const char *text, int64 *id)
{
	char *end;

	errno = 0;
	*id = strtoll(text, &end, 10);
	return errno == 0 && *end == '\0' && *id != 0;
}

bool
sj_check_skip_list(char **value, void **extra, GucSource source)
{
	List *words;
	int64 *ids;
	ListCell *lc;

	if (!SplitGUCList(pstrdup(*value), ',', &words))
	{
		GUC_check_errdetail("Separate the query ids with commas.");
		return false;
	}
	if (words == NIL)
		return true;

	ids = palloc0((list_length(words) + 1) * sizeof(int64));
	foreach (lc, words)
	{
		if (!parse_id(lfirst(lc), &ids[foreach_current_index(lc)]))
		{
			GUC_check_errdetail("\"%s\" is not a query id.",
								(char *) lfirst(lc));
			return false;
		}
	}

	*extra = guc_malloc(LOG, (list_length(words) + 1) * sizeof(int64));
	if (*extra != NULL)
		memcpy(*extra, ids, (list_length(words) + 1) * sizeof(int64));
	return *extra != NULL;
}

void
sj_assign_skip_list(const char *value, void *extra)
{
	/* Under compute_query_id = auto, there are ids only on request. */
	if (extra != NULL)
		EnableQueryId();
	if (extra != skipped)
		ResetPlanCache();
	skipped = extra;
}

bool
sj_is_skipped(uint64 query_id)
{
	for (const int64 *id = skipped; id != NULL && *id != 0; id++)
	{
		if ((uint64) *id == query_id)
			return true;
	}
	return false;
}
