/*
 * details.c
 *		Puts a rewrite's decisions into words.
 *
 * A refusal reads "form on table: obstacle (column); what would help".
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "rewrite/details.h"

#define RUNS_AS " runs as "

static const struct
{
	const char *obstacle;
	const char *remedy;
} phrases[] = {
	[SJ_REFUSE_VOLATILE] =
		{"a volatile function or a row lock would run on other rows",
		 "move it out, or mark the function STABLE if it is"},
	[SJ_REFUSE_DUPLICATES_RETURNED] =
		{"every joined row is returned",
		 "add DISTINCT, or test the join with IN or EXISTS"},
	[SJ_REFUSE_AGGREGATE] = {"an aggregate counts the joined rows",
							 "put a DISTINCT subquery below it"},
	[SJ_REFUSE_WINDOW] = {"a window function counts the joined rows",
						  "put a DISTINCT subquery below it"},
	[SJ_REFUSE_LIMIT] = {"LIMIT or OFFSET counts the joined rows",
						 "add DISTINCT beside it"},
	[SJ_REFUSE_DISTINCT_ON] = {"DISTINCT ON picks among the joined rows",
							   "use plain DISTINCT"},
	[SJ_REFUSE_SET_OPERATION_ALL] =
		{"a set operation with ALL counts the joined rows",
		 "leave out ALL, or add DISTINCT below it"},
	[SJ_REFUSE_WRITE_OR_LOCK] = {"the joined rows are written or locked",
								 "test the join with IN or EXISTS"},
	[SJ_REFUSE_OUTER_JOIN] =
		{"an outer join or lateral item involves both sides",
		 "use an inner join, and read one side only"},
	[SJ_REFUSE_IS_DISTINCT_FROM] = {"IS [NOT] DISTINCT FROM compares NULLs too",
									"use = for the key and <> for the value"},
	[SJ_REFUSE_OR] = {"the sides are compared under OR",
					  "write one self-join for each alternative"},
	[SJ_REFUSE_OTHER_COMPARISON] =
		{"the sides are compared in another way",
		 "compare plain columns with =, and one with <>, < or >"},
	[SJ_REFUSE_TWO_INEQUALITIES] = {"there is a second inequality",
									"only one can become an aggregate"},
	[SJ_REFUSE_DIFFERENT_COLUMNS] =
		{"a column is compared with a different one",
		 "compare the same column on both sides"},
	[SJ_REFUSE_DIFFERENT_ROWS] =
		{"the two sides may have different rows",
		 "read both through the same table or view, without sampling or LATERAL"},
	[SJ_REFUSE_NO_KEY] = {"no equality joins the two sides",
						  "add one on the key"},
	[SJ_REFUSE_NO_ORDERING] = {"a column's type cannot be sorted",
							   "it needs a default btree operator class"},
	[SJ_REFUSE_ONE_SIDED_FILTER] =
		{"only one side has this filter",
		 "give both the same filters, or use EXISTS"},
	[SJ_REFUSE_FOREIGN_GROUPING] =
		{"a foreign server might not group the key as the join compares it",
		 "compare the key without a cast or COLLATE"},
	[SJ_REFUSE_UNIQUE_KEY] =
		{"the key has about one row per value, so the join is linear already",
		 "run ANALYZE if that is no longer so"},
	[SJ_REFUSE_VALUE_READ] =
		{"a column other than the key is read above the join",
		 "read only key columns"},
	[SJ_REFUSE_EQUAL_KEYS_DIFFER] =
		{"equal keys can look different, and the query could tell",
		 "only compare the key, under the join's collation"},
	[SJ_REFUSE_NOT_TOP_LEVEL] = {"it is not a top-level condition",
								 "join it to the WHERE clause with AND alone"},
	[SJ_REFUSE_UNHASHABLE_TYPE] = {"the equality cannot be hashed",
								   "cast both sides to one hashable type"},
	[SJ_REFUSE_NO_COLUMN] = {"it reads no column of the query around it",
							 "there is nothing to join"},
	[SJ_REFUSE_COMPLEX_CORRELATION] =
		{"the correlated subquery cannot become a join",
		 "correlate it only in WHERE, without grouping, sorting, LIMIT, WITH or set operations"},
	[SJ_REFUSE_NULLABLE_COLUMN] =
		{"the tested column can be NULL in a match",
		 "test a join column, or one that is NOT NULL"},
	[SJ_REFUSE_RIGHT_SIDE_READ] = {"the joined tables are more than tested",
								   "read them only in WHERE and inner joins"},
	[SJ_REFUSE_SHIELDS_CONDITION] =
		{"another condition could fail on the rows that it removes",
		 "write it with NOT EXISTS, and guard that condition with CASE"},
	[SJ_REFUSE_RECURSION] = {"the join is part of a recursion",
							 "join outside the recursive CTE"},
	[SJ_REFUSE_PER_ROW_ACTION] =
		{"a BEFORE trigger or a foreign server sees each joined row",
		 "use EXISTS if once per row is enough"},
	[SJ_REFUSE_DELETE_IN_CTE] = {"it stands in a WITH clause",
								 "make it the main statement, or use EXISTS"},
	[SJ_REFUSE_OTHER_SUBQUERY] = {"its conditions have a subquery",
								  "use EXISTS in place of USING"},
	[SJ_REFUSE_MAY_RAISE_ERROR] =
		{"an expression would run on more rows, and could fail on them",
		 "store its result in a column"},
	[SJ_REFUSE_CONCURRENT_UPDATE] =
		{"the plan could not recheck a concurrently updated row as the original does",
		 "write it with EXISTS or NOT EXISTS"},
	[SJ_REFUSE_NO_PRIVILEGE] =
		{"the role may not read all that the statement names",
		 "grant it SELECT"},
	[SJ_REFUSE_CURSOR] =
		{"the cursor could no longer fetch backwards or serve WHERE CURRENT OF",
		 "declare it FOR UPDATE, or write it with EXISTS or NOT EXISTS"},
	[SJ_REFUSE_TOO_MANY_JOINS] =
		{"the statement would gain more than " CppAsString2(
			 SJ_MAX_NEW_JOINS) " joins, which is slow to plan",
		 "write it with EXISTS or NOT EXISTS"},
};

static void
append_subject(StringInfo text, const SjRewrite *rewrite,
			   const RangeTblEntry *table)
{
	appendStringInfoString(text, rewrite->form);
	if (table == NULL)
		return;

	appendStringInfo(text, " on \"%s\"",
					 table->rtekind == RTE_RELATION ? get_rel_name(table->relid)
					 : table->rtekind == RTE_CTE	? table->ctename
													: table->eref->aliasname);
}

static void
append_column(StringInfo text, const SjLevel *level, const Var *column)
{
	RangeTblEntry *rte = rt_fetch(column->varno, level->query->rtable);

	appendStringInfo(text, " (%s.%s)", rte->eref->aliasname,
					 get_rte_attribute_name(rte, column->varattno));
}

/* Record the verdict on a match.  Call this before applying anything. */
SjDecision *
sj_record_match(const SjRewrite *rewrite, const SjMatch *match)
{
	SjVerdict verdict = match->verdict;
	StringInfoData text;

	if (!sj_log_active())
		return NULL;

	initStringInfo(&text);
	append_subject(&text, rewrite, match->table);

	if (verdict == SJ_ACCEPT)
		appendStringInfo(&text, RUNS_AS "%s", rewrite->result);
	else if (verdict == SJ_REFUSE_SETTING_OFF)
		appendStringInfo(&text, ": pg_semijoin.%s is off",
						 sj_feature_name(rewrite->feature));
	else
	{
		appendStringInfo(&text, ": %s", phrases[verdict].obstacle);
		if (match->column != NULL)
			append_column(&text, match->level, match->column);
		appendStringInfo(&text, "; %s", phrases[verdict].remedy);
	}
	return sj_decide(rewrite->feature, verdict, "%s", text.data);
}

/* Where an accepted match's subject ends.  A table's name can be anything. */
static int
subject_length(const char *detail)
{
	const char *end = detail;

	for (const char *next = detail; next; next = strstr(end + 1, RUNS_AS))
		end = next;
	return (int) (end - detail);
}

/* An accepted match is not used after all.  A loss on cost says why. */
void
sj_record_loss(SjDecision *decision, SjVerdict verdict, const char *why)
{
	int length = subject_length(decision->detail);

	if (why == NULL)
		sj_revise(decision, verdict, "%.*s: %s; %s", length, decision->detail,
				  phrases[verdict].obstacle, phrases[verdict].remedy);
	else
		sj_revise(decision, verdict,
				  "%.*s: %s; pg_semijoin.%s = force would rewrite it", length,
				  decision->detail, why, sj_feature_name(decision->feature));
}
