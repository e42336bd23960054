/*
 * switch.c
 *		Takes one guard out at run time, so that one build serves for them all.
 *
 * The file "guard" in the sandbox says which one is out, and the file "fired"
 * collects the numbers of those whose condition was met.
 *
 * A guard of correctness stays in for EXPLAIN and pg_semijoin_explain().  They
 * then print what they did before, so a test can fail only through what a
 * statement returns, raises or does.  A guard of cost is out everywhere.
 */
#include "postgres.h"

#include "fmgr.h"
#include "tcop/utility.h"
#include "utils/lsyscache.h"

#include "switch.h"

#define MAX_GUARDS 4096

static int explaining = 0;

static FILE *
open_in_sandbox(const char *name, const char *mode)
{
	char path[MAXPGPATH];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", getenv("SJ_SANDBOX"), name);
	file = fopen(path, mode);
	if (file == NULL)
		abort();
	return file;
}

bool
sj_guard_fires(int number)
{
	static bool seen[MAX_GUARDS][2];
	static int taken_out = 0;
	static bool is_cost = false;

	if (!seen[number][explaining > 0])
	{
		FILE *guard = open_in_sandbox("guard", "r");
		FILE *fired = open_in_sandbox("fired", "a");
		char line[64] = "";

		seen[number][explaining > 0] = true;
		if (fgets(line, sizeof(line), guard) != NULL)
		{
			taken_out = (int) strtol(line, NULL, 10);
			is_cost = strstr(line, "cost") != NULL;
		}
		fprintf(fired, "%d %s\n", number, explaining > 0 ? "explained" : "run");
		fclose(guard);
		fclose(fired);
	}
	return number != taken_out || (explaining > 0 && !is_cost);
}

static ProcessUtility_hook_type next_utility_hook = NULL;

static void
watch_utility(PlannedStmt *statement, const char *text, bool read_only,
			  ProcessUtilityContext context, ParamListInfo params,
			  QueryEnvironment *environment, DestReceiver *dest,
			  QueryCompletion *completion)
{
	int step = IsA(statement->utilityStmt, ExplainStmt) ? 1 : 0;

	explaining += step;
	PG_TRY();
	{
		(next_utility_hook != NULL
			 ? next_utility_hook
			 : standard_ProcessUtility)(statement, text, read_only, context,
										params, environment, dest, completion);
	}
	PG_FINALLY();
	{
		explaining -= step;
	}
	PG_END_TRY();
}

static bool
is_explain_function(Oid function)
{
	const char *name = get_func_name(function);

	return name != NULL && strcmp(name, "pg_semijoin_explain") == 0;
}

/* Also called for any function with SECURITY DEFINER or a SET clause. */
static void
watch_function(FmgrHookEventType event, FmgrInfo *function, Datum *is_ours)
{
	if (event == FHET_START)
		*is_ours = BoolGetDatum(is_explain_function(function->fn_oid));
	if (DatumGetBool(*is_ours))
		explaining += event == FHET_START ? 1 : -1;
}

static void __attribute__((constructor)) install_hooks(void)
{
	next_utility_hook = ProcessUtility_hook;
	ProcessUtility_hook = watch_utility;
	needs_fmgr_hook = is_explain_function;
	fmgr_hook = watch_function;
}
