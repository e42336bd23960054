/*
 * fallible.c
 *		Which operations can raise an error on some values but not on others.
 *
 * Whatever is not known to be safe can fail.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "analyze/fallible.h"

/* Beside the leakproof functions, some common ones take any arguments. */
static bool
function_can_fail(Oid function)
{
	switch (function)
	{
		case F_LOWER_TEXT:
		case F_UPPER_TEXT:
		case F_LENGTH_TEXT:
		case F_BTRIM_TEXT:
		case F_LTRIM_TEXT:
		case F_RTRIM_TEXT:
		case F_TEXT_BPCHAR:
		case F_TEXTCAT:
		case F_DATE_TIMESTAMP:
		case F_JSONB_OBJECT_FIELD:
		case F_JSONB_OBJECT_FIELD_TEXT:
		case F_JSONB_CONTAINS:
		case F_JSONB_EXISTS:
			return false;
		default:
			return !get_func_leakproof(function);
	}
}

/* A btree operator class compares any two values. */
bool
sj_operator_can_fail(Oid opno)
{
	return function_can_fail(get_opcode(opno)) &&
		   get_op_index_interpretation(opno) == NIL;
}

/* A match fails only on a bad pattern, whatever it is matched against. */
static bool
matches_fixed_pattern(const OpExpr *op)
{
	switch (get_opcode(op->opno))
	{
		case F_TEXTLIKE:
		case F_TEXTNLIKE:
		case F_TEXTICLIKE:
		case F_TEXTICNLIKE:
		case F_BPCHARLIKE:
		case F_BPCHARNLIKE:
		case F_TEXTREGEXEQ:
		case F_TEXTREGEXNE:
			return IsA(lsecond(op->args), Const);
		default:
			return false;
	}
}

/* A subquery that stands for a value must not return a second row. */
static bool
sublink_can_fail(const SubLink *sublink)
{
	const Query *subquery = castNode(Query, sublink->subselect);

	if (sublink->subLinkType == EXISTS_SUBLINK ||
		sublink->subLinkType == ANY_SUBLINK ||
		sublink->subLinkType == ALL_SUBLINK)
		return false;
	return !subquery->hasAggs || subquery->groupClause != NIL;
}

/* Text of two different collations has none, which fails where one is used. */
bool
sj_lacks_collation(const Node *operand, Oid collation)
{
	return !OidIsValid(collation) && type_is_collatable(exprType(operand));
}

/* lower() uses one; length() does not. */
static bool
call_lacks_collation(const FuncExpr *call)
{
	return type_is_collatable(call->funcresulttype) && call->args != NIL &&
		   sj_lacks_collation(linitial(call->args), call->inputcollid);
}

/* Can this node itself fail, given the values of those below it? */
bool
sj_node_can_fail(Node *node)
{
	switch (nodeTag(node))
	{
		case T_List:
		case T_Query:
		case T_FromExpr:
		case T_JoinExpr:
		case T_TargetEntry:
		case T_BoolExpr:
		case T_NullTest:
		case T_BooleanTest:
		case T_RelabelType:
		case T_CollateExpr:
		case T_CoalesceExpr:
		case T_MinMaxExpr:
		case T_CaseExpr:
		case T_CaseWhen:
		case T_CaseTestExpr:
		case T_FieldSelect:
		case T_RowExpr:
		case T_RowCompareExpr:
			return false;
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
			return sj_operator_can_fail(((OpExpr *) node)->opno) &&
				   !matches_fixed_pattern((OpExpr *) node);
		case T_ScalarArrayOpExpr:
			return sj_operator_can_fail(((ScalarArrayOpExpr *) node)->opno);
		case T_FuncExpr:
			return function_can_fail(((FuncExpr *) node)->funcid) ||
				   call_lacks_collation((FuncExpr *) node);
		case T_CoerceViaIO:
			return ((CoerceViaIO *) node)->resulttype != TEXTOID;
		case T_Aggref:
			return ((Aggref *) node)->aggfnoid >= FirstNormalObjectId;
		case T_SubLink:
			return sublink_can_fail((SubLink *) node);
		default:
			return true;
	}
}
