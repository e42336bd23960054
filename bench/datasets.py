"""The benchmark's databases and queries, generated on first use."""

import hashlib
import re
import shutil
import subprocess
from pathlib import Path

from bench.psql import BenchError, Session, run_script
from bench.report import progress

BENCH = Path(__file__).parent
TPC_QUERY_COUNTS = {"tpcds": 99, "tpch": 22}

# Each database that is not a plain TPC one: what it is a copy of, and its script.
SCRIPTED = {
    "tpch_indexed": ("tpch", "data/tpch_keys.sql"),
    "workloads": (None, "workloads/schema.sql"),
    "cases": ("workloads", "data/cases.sql"),
    "pgbench": (None, "data/pgbench.sql"),
}
DATABASES = [*TPC_QUERY_COUNTS, *SCRIPTED]


def named_queries(path: str) -> dict[str, str]:
    """Read the blocks that follow "-- name: NAME" lines in a file under bench/."""
    _, *parts = re.split(r"^-- name: (\w+)\n", (BENCH / path).read_text(), flags=re.MULTILINE)
    blocks = (re.sub(r"^--.*\n", "", block, flags=re.MULTILINE).strip() for block in parts[1::2])
    return dict(zip(parts[::2], blocks, strict=True))


def conda_program(environment: str, package: str, program: str) -> Path:
    """Return the path of a program from conda-forge, installing it if need be."""
    command = [str(BENCH.parent / "scripts/conda-env"), environment, package]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"Could not get {package}.")
    return Path(done.stdout.strip()) / "bin" / program


class Datasets:
    """The generated files in a directory, and the databases in the cluster."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def tpc_query(self, benchmark: str, number: int) -> str:
        """Return a query exactly as the generator wrote it."""
        return (self._tpc_files(benchmark) / f"q{number}.sql").read_text()

    def ensure(self, database: str) -> str:
        """Load a database unless it is there and up to date; return its version."""
        template, script = self._recipe(database)
        parent = self.ensure(template) if template else ""
        portable = script.replace(str(self.directory), "")
        version = hashlib.sha256((parent + portable).encode()).hexdigest()[:12]
        if version != _loaded_version(database):
            progress(f"Loading the {database} database, once")
            run_script(
                "postgres",
                f"""DROP DATABASE IF EXISTS {database};
                CREATE DATABASE {database} TEMPLATE {template or "template0"};
                \\connect {database}
                CREATE EXTENSION IF NOT EXISTS pg_prewarm;
                SET maintenance_work_mem = '512MB';
                {script}
                CHECKPOINT;
                COMMENT ON DATABASE {database} IS '{version}';""",
            )
        return version

    def _recipe(self, database: str) -> tuple[str | None, str]:
        if database in SCRIPTED:
            template, path = SCRIPTED[database]
            return template, (BENCH / path).read_text()
        files = self._tpc_files(database)
        copies = [
            f"\\copy {csv.stem} FROM '{csv}' (FORMAT csv, FREEZE)"
            for csv in sorted(files.glob("*.csv"))
        ]
        schema = (files / "schema.sql").read_text()
        return None, "\n".join(["BEGIN;", schema, *copies, "COMMIT;", "VACUUM (FREEZE, ANALYZE);"])

    def _tpc_files(self, benchmark: str) -> Path:
        files = self.directory / benchmark
        if not files.exists():
            python = conda_program("tpc-generator", "python-duckdb=0.10.3", "python")
            progress(f"Generating {benchmark} at scale 1, once")
            partial = files.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            subprocess.run([python, BENCH / "generate_tpc.py", benchmark, partial], check=True)
            partial.rename(files)
        return files


def _loaded_version(database: str) -> str:
    session = Session("postgres")
    try:
        return session.value(
            "SELECT shobj_description(oid, 'pg_database') FROM pg_database"
            f" WHERE datname = '{database}'"
        )
    finally:
        session.close()
