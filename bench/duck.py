"""The current DuckDB on one thread, over a copy of PostgreSQL's tables."""

import re
import subprocess
import tempfile
import time
from functools import cached_property
from pathlib import Path

from pgsession import run_script

from bench.datasets import Datasets, conda_program, plain_database
from bench.error import BenchError
from bench.measure import Query, Timing
from bench.report import progress
from bench.server import THOROUGH, Effort, Server

DUCKDB_DATABASES = ["tpcds", "tpch", "workloads", "ranges"]
SETTINGS = "SET threads = 1; SET autoinstall_known_extensions = false;"
TIMER = re.compile(r"^Run Time \(s\): real ([0-9.]+).*\n", re.MULTILINE)

TABLE_DEFINITIONS = """
    SELECT relname, string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', '
                               ORDER BY attnum)
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
    WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND attnum > 0
    GROUP BY relname"""


class DuckDB:
    """Times queries in DuckDB's shell, from a file for each database."""

    def __init__(self, datasets: Datasets, server: Server) -> None:
        self._datasets = datasets
        self._server = server

    @cached_property
    def _program(self) -> Path:
        return conda_program("duckdb", "duckdb-cli", "duckdb")

    @cached_property
    def version(self) -> str:
        """The version, such as "v1.5.1"."""
        return subprocess.check_output([self._program, "--version"], text=True).split()[0]

    def time(self, query: Query, effort: Effort = THOROUGH, limit: float | None = None) -> Timing:
        """Run a query once if it is slow, else take the best of several warm runs.

        Unless a limit is given, it is stock's.
        """
        file = self.ensure(plain_database(query.database))
        limit = limit or self._server.limit(query.stock())
        # DuckDB has no empty select list, and reserves the word AT.
        sql = query.sql.strip().rstrip(";").replace("SELECT FROM", "SELECT 1 FROM")
        sql = re.sub(r"\) AT,", ') "at",', sql)
        remains = f"SELECT {query.outcome} FROM {query.writes} t;" if query.writes else ""
        script = f"BEGIN;\n.timer on\n{sql};\n.timer off\n{remains}\nROLLBACK;\n"

        start = time.monotonic()
        try:
            output = self._shell(file, script, limit)
        except subprocess.TimeoutExpired:
            return Timing(limit, None)
        rows = sorted(TIMER.sub("", output).splitlines())
        if time.monotonic() - start < effort.slow_seconds:
            output += self._shell(file, script * (effort.min_runs + 1))
        # The shell rounds to milliseconds.
        return Timing(max(min(map(float, TIMER.findall(output))), 0.001), rows)

    def _shell(self, file: Path, script: str, limit: float | None = None) -> str:
        options = ["-init", "/dev/null", "-batch", "-bail", "-list", "-noheader"]
        done = subprocess.run(
            [self._program, *options, "-nullvalue", "NULL", file],
            input=f"{SETTINGS}\n{script}",
            text=True,
            capture_output=True,
            timeout=limit,
            check=False,
        )
        if done.returncode != 0:
            raise BenchError(f"DuckDB failed: {done.stderr}")
        return done.stdout

    def ensure(self, database: str) -> Path:
        """Copy a database unless its copy is up to date; return the copy's file."""
        session = self._server.session(database)
        name = f"{database}-{self._datasets.ensure(database)}.duckdb"
        file = self._datasets.directory / name
        if not file.exists():
            progress(f"Copying the {database} database to DuckDB {self.version}, once")
            with tempfile.TemporaryDirectory(dir=self._datasets.directory) as scratch:
                csv, partial = Path(scratch, "table.csv"), Path(scratch, "partial.duckdb")
                for row in session.execute(TABLE_DEFINITIONS).lines():
                    table, columns = row.split("|")
                    run_script(database, f"\\copy {table} TO '{csv}' (FORMAT csv)")
                    self._shell(
                        partial,
                        f"CREATE TABLE {table} ({columns});"
                        f" COPY {table} FROM '{csv}' (HEADER false, ALLOW_QUOTED_NULLS false);",
                    )
                partial.rename(file)
        return file
