/*
 * steps.c
 *		A Valgrind tool that counts instructions.
 *
 * Unlike Callgrind, it tells the count to the program, ends one that runs away,
 * and is only a few times slower than the processor.
 */
#if defined(__aarch64__)
#define VGA_arm64 1
#define VGP_arm64_linux 1
#else
#define VGA_amd64 1
#define VGP_amd64_linux 1
#endif
#define VGO_linux 1

#include <valgrind/pub_tool_basics.h>
#include <valgrind/pub_tool_libcassert.h>
#include <valgrind/pub_tool_tooliface.h>

#include "steps.h"

static ULong steps = 0;
static ULong limit = ~0ULL;

static IRExpr *
assign(IRSB *block, IRExpr *value)
{
	IRTemp temp = newIRTemp(block->tyenv, Ity_I64);

	addStmtToIRSB(block, IRStmt_WrTmp(temp, value));
	return IRExpr_RdTmp(temp);
}

static void
add_steps(IRSB *block, ULong count)
{
	IRExpr *address = mkIRExpr_HWord((HWord) &steps);
	IRExpr *old = assign(block, IRExpr_Load(Iend_LE, Ity_I64, address));
	IRExpr *sum = assign(
		block, IRExpr_Binop(Iop_Add64, old, IRExpr_Const(IRConst_U64(count))));

	addStmtToIRSB(block, IRStmt_Store(Iend_LE, address, sum));
}

/* Before each way out of a block, count the instructions that led there. */
static IRSB *
instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
		   const VexGuestExtents *extents, const VexArchInfo *host,
		   IRType guest_word, IRType host_word)
{
	IRSB *out = deepCopyIRSBExceptStmts(in);
	ULong count = 0;

	for (int i = 0; i < in->stmts_used; i++)
	{
		if (in->stmts[i]->tag == Ist_IMark)
			count++;
		else if (in->stmts[i]->tag == Ist_Exit && count > 0)
		{
			add_steps(out, count);
			count = 0;
		}
		addStmtToIRSB(out, in->stmts[i]);
	}
	if (count > 0)
		add_steps(out, count);
	return out;
}

static Bool
answer(ThreadId thread, UWord *request, UWord *result)
{
	if (request[0] == STEPS_LIMIT)
		limit = request[1];
	*result = steps;
	return VG_IS_TOOL_USERREQ('S', 'J', request[0]);
}

static void
check_limit(ThreadId thread, ULong blocks)
{
	if (steps > limit)
		VG_(exit)(2);
}

static void
start(void)
{
}

static void
finish(Int status)
{
}

static void
describe_tool(void)
{
	VG_(details_name)("steps");
	VG_(details_description)("an instruction counter");
	VG_(details_copyright_author)("Part of pg_semijoin's tests");
	VG_(details_bug_reports_to)("pg_semijoin");
	VG_(basic_tool_funcs)(start, instrument, finish);
	VG_(needs_client_requests)(answer);
	VG_(track_start_client_code)(check_limit);
}

VG_DETERMINE_INTERFACE_VERSION(describe_tool)
