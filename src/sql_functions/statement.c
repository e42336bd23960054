/*
 * statement.c
 *		Parses the text of one statement, as typed or as normalized.
 *
 * pg_stat_statements writes a parameter for every constant, also where the
 * grammar takes only a string: "date $1", "interval $2 day", "extract($3 FROM
 * d)".  We blank those to an empty string of the same length, parse, and put
 * the parameters back into the tree.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/analyze.h"
#include "parser/parse_type.h"
#include "parser/parser.h"
#include "parser/scanner.h"
#include "tcop/utility.h"

#include "common/compat.h"
#include "common/finder.h"
#include "sql_functions/statement.h"

/* Token numbers that parser/scanner.h promises but does not define. */
#define TOKEN_IDENT 258
#define TOKEN_PARAM 267

static bool
is_keyword(int token, const char *word)
{
	int keyword = ScanKeywordLookup(word, &ScanKeywords);

	return keyword >= 0 && token == ScanKeywordTokens[keyword];
}

/* Can this token end the name of a type? */
static bool
ends_type_name(int token)
{
	static const char *const keywords[] = {
		"bigint",	 "bit",		"boolean",	"char",		 "character", "decimal",
		"float",	 "int",		"integer",	"interval",	 "json",	  "name",
		"numeric",	 "real",	"smallint", "precision", "text",	  "time",
		"timestamp", "varchar", "varying",	"zone"};

	for (size_t i = 0; i < lengthof(keywords); i++)
		if (is_keyword(token, keywords[i]))
			return true;
	return token == TOKEN_IDENT;
}

/* Blank the parameters that stand for strings, and return them as ParamRefs. */
static List *
blank_string_params(char *text)
{
	core_yy_extra_type extra;
	core_yyscan_t scanner =
		scanner_init(text, &extra, &ScanKeywords, ScanKeywordTokens);
	core_YYSTYPE value;
	YYLTYPE location;
	List *params = NIL;
	bool wants_string = false;
	bool after_extract = false;
	int token;

	/* The parser will give these warnings. */
	extra.escape_string_warning = false;

	while ((token = core_yylex(&value, &location, scanner)) != 0)
	{
		CHECK_FOR_INTERRUPTS();
		if (token == TOKEN_PARAM && wants_string)
		{
			ParamRef *param = makeNode(ParamRef);
			char *start = text + location;

			param->number = value.ival;
			param->location = location;
			params = lappend(params, param);

			memset(start, ' ', 1 + strspn(start + 1, "0123456789"));
			start[0] = start[1] = '\'';
		}
		wants_string = ends_type_name(token) || (after_extract && token == '(');
		after_extract = is_keyword(token, "extract");
	}
	scanner_finish(scanner);
	return params;
}

/* The parameter that was blanked to this constant, or else the node itself. */
static Node *
original_of(Node *node, List *params)
{
	ListCell *lc;

	if (!IsA(node, A_Const))
		return node;

	foreach (lc, params)
		if (lfirst_node(ParamRef, lc)->location == exprLocation(node))
			return lfirst(lc);
	return node;
}

static bool
restore_params(Node *node, void *params)
{
	ListCell *lc;

	if (node == NULL)
		return false;

	CHECK_FOR_INTERRUPTS();
	if (IsA(node, TypeCast))
		((TypeCast *) node)->arg =
			original_of(((TypeCast *) node)->arg, params);
	else if (IsA(node, FuncCall))
		foreach (lc, ((FuncCall *) node)->args)
			lfirst(lc) = original_of(lfirst(lc), params);

	return raw_expression_tree_walker(node, restore_params, params);
}

static RawStmt *
parse_only_statement(const char *text)
{
	List *statements = raw_parser(text, RAW_PARSE_DEFAULT);

	if (statements == NIL)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("query text holds no statement")));
	if (list_length(statements) > 1)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("query text holds more than one statement"),
						errhint("Pass one statement at a time.")));
	return linitial_node(RawStmt, statements);
}

static void
declare_params(SjStatement *statement, List *type_names)
{
	ListCell *lc;

	statement->param_types = palloc(list_length(type_names) * sizeof(Oid));
	foreach (lc, type_names)
		statement->param_types[statement->num_params++] =
			typenameTypeId(NULL, lfirst(lc));
}

/* Some utility statements only wrap a query.  Note what they add to it. */
static Node *
query_within(Node *stmt, SjStatement *statement)
{
	if (IsA(stmt, DeclareCursorStmt))
	{
		statement->cursor_options = ((DeclareCursorStmt *) stmt)->options;
		return ((DeclareCursorStmt *) stmt)->query;
	}
	if (IsA(stmt, PrepareStmt))
	{
		declare_params(statement, ((PrepareStmt *) stmt)->argtypes);
		return ((PrepareStmt *) stmt)->query;
	}
	if (IsA(stmt, CreateTableAsStmt))
		return ((CreateTableAsStmt *) stmt)->query;
	if (IsA(stmt, CopyStmt) && ((CopyStmt *) stmt)->query != NULL)
		return ((CopyStmt *) stmt)->query;
	return stmt;
}

static void
require_plannable(Node *stmt)
{
	if (IsA(stmt, SelectStmt) || IsA(stmt, InsertStmt) ||
		IsA(stmt, UpdateStmt) || IsA(stmt, DeleteStmt) || sj_is_merge(stmt))
		return;

	ereport(
		ERROR,
		(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		 errmsg("cannot explain utility statement %s", CreateCommandName(stmt)),
		 errhint(
			 "Pass the text of a SELECT, INSERT, UPDATE, DELETE or MERGE.")));
}

/*
 * pg_stat_statements shows Django's EXISTS (... LIMIT 1) with a parameter for
 * the 1.  Core makes a join of it only if it knows that the limit is positive.
 */
static bool
fix_exists_limit(Node *node, SjFinder *finder)
{
	if (IsA(node, SubLink) && ((SubLink *) node)->subLinkType == EXISTS_SUBLINK)
	{
		Query *subquery = castNode(Query, ((SubLink *) node)->subselect);

		if (subquery->limitCount != NULL &&
			IsA(strip_implicit_coercions(subquery->limitCount), Param))
			subquery->limitCount =
				(Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
								   Int64GetDatum(1), false, FLOAT8PASSBYVAL);
	}
	return false;
}

SjStatement
sj_parse_statement(const char *text)
{
	SjStatement result = {.text = text,
						  .cursor_options = CURSOR_OPT_PARALLEL_OK};
	char *blanked = pstrdup(text);
	List *string_params = blank_string_params(blanked);
	RawStmt *raw = parse_only_statement(blanked);

	raw->stmt = query_within(raw->stmt, &result);
	require_plannable(raw->stmt);

	if (string_params != NIL)
		restore_params(raw->stmt, string_params);

	result.query = parse_analyze_varparams(raw, text, &result.param_types,
										   &result.num_params, NULL);

	/* Analysis turns SELECT INTO into CREATE TABLE AS. */
	if (result.query->commandType == CMD_UTILITY)
		result.query = UtilityContainsQuery(result.query->utilityStmt);

	sj_find_in_query(result.query, fix_exists_limit, NULL, 0);
	return result;
}
