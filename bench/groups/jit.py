"""Our time with JIT as PostgreSQL ships it, against our own without."""

from bench.context import WORKLOADS, Context, Group
from bench.groups.blocks import CASES
from bench.groups.lookups import CORRELATED, NESTED_LOOPS
from bench.measure import Bound, rows_verdict, time_ratio
from bench.server import BRIEF

HAS_JIT = "SELECT pg_jit_available() FROM set_config('jit', 'on', true)"
WITH_JIT = Bound(1.2, 0.0001)

TPC = [*(f"tpcds_q{n}" for n in (16, 94, 95)), "tpch_q4", "tpch_q21", *CORRELATED, *NESTED_LOOPS]
NAMES = [*WORKLOADS, *(name for name, case in CASES.items() if case.judged), *TPC]


def jit(bench: Context, names: list[str]) -> None:
    """Time each query both ways."""
    if bench.server.session("workloads").value(HAS_JIT) != "t":
        bench.report.text("", "This server has no JIT.")
        return
    columns = ("JIT off", "JIT on", "On over off", f"{'Target':24}", "Rows")
    bench.report.table("pg_semijoin with and without JIT", f"{'Query':41}", *columns)
    for name in names:
        query = CASES[name].query if name in CASES else bench.query(name)
        on, off = (query.after(f"SET LOCAL jit = {value}") for value in ("on", "off"))
        ours, plain = bench.server.duel(on, off, WITH_JIT, BRIEF)
        against = (time_ratio(ours, plain, None)[0], WITH_JIT.judge(ours, plain))
        bench.report.row(name, str(plain), str(ours), *against, rows_verdict(ours, plain))


GROUPS = [Group("jit", NAMES, jit, by_default=False)]
