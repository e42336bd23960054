/*
 * keyscan.c
 *		The Keys node's spec, to and from custom_private.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "common/compat.h"
#include "nodes/codec.h"
#include "nodes/keyscan.h"

static Node *
replace_values(Node *node, List *values)
{
	ListCell *lc;

	/* SQL/JSON catches some of the errors in its parts. */
	if (node == NULL || sj_is_sql_json(node))
		return node;
	foreach (lc, values)
	{
		Param *param;

		if (!equal(node, lfirst(lc)))
			continue;
		param = makeNode(Param);
		param->paramkind = PARAM_EXTERN;
		param->paramid = SJ_FIRST_VALUE_ID - foreach_current_index(lc);
		param->paramtype = exprType(node);
		param->paramtypmod = exprTypmod(node);
		param->paramcollid = exprCollation(node);
		return (Node *) param;
	}
	return expression_tree_mutator(node, replace_values, values);
}

/* The expression, or a copy with a parameter in place of each of the values. */
void *
sj_with_value_params(void *expr, List *values)
{
	return values == NIL ? expr : replace_values(expr, values);
}

static void
code_term(SjCodec *codec, void *spec)
{
	SjKeyTerm *term = spec;

	SJ_CODE_INT(codec, term->column);
	SJ_CODE_INT(codec, term->opno);
	SJ_CODE_INT(codec, term->collation);
	SJ_CODE_INT(codec, term->field);
	SJ_CODE_NODE(codec, term->value);
	SJ_CODE_INT(codec, term->index_column);
	SJ_CODE_NODE(codec, term->partitions);
}

static void
code_arm(SjCodec *codec, void *spec)
{
	SjKeyArm *arm = spec;

	SJ_CODE_INT(codec, arm->source.kind);
	SJ_CODE_NODE(codec, arm->source.expr);
	SJ_CODE_INT(codec, arm->source.plan_id);
	SJ_CODE_INT(codec, arm->source.relid);
	SJ_CODE_NODE(codec, arm->source.columns);
	SJ_CODE_STRUCTS(codec, arm->source.terms, SjKeyTerm, code_term);
	SJ_CODE_INT(codec, arm->source.index);
	SJ_CODE_INT(codec, arm->seeks);
	SJ_CODE_STRUCTS(codec, arm->terms, SjKeyTerm, code_term);
	SJ_CODE_INT(codec, arm->index);
}

static void
code_sort_column(SjCodec *codec, void *spec)
{
	SjSortColumn *sort = spec;

	SJ_CODE_INT(codec, sort->column);
	SJ_CODE_INT(codec, sort->opno);
	SJ_CODE_INT(codec, sort->collation);
	SJ_CODE_INT(codec, sort->nulls_first);
}

static void
code_keys(SjCodec *codec, void *spec)
{
	SjKeysSpec *keys = spec;
	int nroutes = sj_code_int(codec, list_length(keys->routes));

	for (int i = 0; i < nroutes; i++)
	{
		if (i == list_length(keys->routes))
			keys->routes = lappend(keys->routes, NIL);
		SJ_CODE_STRUCTS(codec, lfirst(list_nth_cell(keys->routes, i)), SjKeyArm,
						code_arm);
	}
	SJ_CODE_STRUCTS(codec, keys->order, SjSortColumn, code_sort_column);
	SJ_CODE_NODE(codec, keys->values);
	SJ_CODE_INT(codec, keys->seek_column);
	SJ_CODE_INT(codec, keys->seek_key_type);
	SJ_CODE_INT(codec, keys->resumes_in_fetch);
	SJ_CODE_INT(codec, keys->forced);
	SJ_CODE_INT(codec, keys->reads_all);
	SJ_CODE_INT(codec, keys->may_resume);
	SJ_CODE_INT(codec, keys->hides_rows);
	SJ_CODE_INT(codec, keys->table_rows);
	SJ_CODE_INT(codec, keys->row_work);
}

List *
sj_encode_keys(SjKeysSpec *spec)
{
	return sj_encode(spec, code_keys);
}

SjKeysSpec
sj_decode_keys(const CustomScan *plan)
{
	SjKeysSpec spec = {0};

	sj_decode(plan->custom_private, &spec, code_keys);
	return spec;
}
