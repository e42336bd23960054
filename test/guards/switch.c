/*
 * switch.c
 *		Takes guards out at run time, so that one build serves for them all.
 *
 * The file "guards" in the sandbox has the number and kind of each that is out,
 * and the file "fired" collects the numbers of those whose condition was met.
 *
 * A guard of correctness stays in for EXPLAIN and the functions that tell
 * whether a feature applies.  They then print what they did before, so a test
 * can fail only through what a statement returns, raises or does.  A guard of
 * cost is out everywhere.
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

/* Is a guard out, at a moment when a plan is only shown or when it is run? */
static bool
is_taken_out(int number, bool is_shown)
{
	FILE *guards = open_in_sandbox("guards", "r");
	char line[64];
	bool found = false;

	while (!found && fgets(line, sizeof(line), guards) != NULL)
		found = strtol(line, NULL, 10) == number &&
				(!is_shown || strstr(line, "cost") != NULL);
	fclose(guards);
	return found;
}

bool
sj_guard_fires(int number)
{
	static bool seen[MAX_GUARDS][2];
	static bool is_out[MAX_GUARDS][2];
	bool is_shown = explaining > 0;

	if (!seen[number][is_shown])
	{
		FILE *fired = open_in_sandbox("fired", "a");

		fprintf(fired, "%d %s\n", number, is_shown ? "shown" : "run");
		fclose(fired);
		seen[number][is_shown] = true;
		is_out[number][is_shown] = is_taken_out(number, is_shown);
	}
	return !is_out[number][is_shown];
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

/* The second is that of sql/plan_check.sql, which reads the statistics. */
static bool
is_explain_function(Oid function)
{
	const char *name = get_func_name(function);

	return name != NULL && (strcmp(name, "pg_semijoin_explain") == 0 ||
							strcmp(name, "is_rewritten_inside") == 0);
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
