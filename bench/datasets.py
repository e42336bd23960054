"""The benchmark's databases and queries, generated on first use."""

import hashlib
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from pgsession import connect, run_script

from bench.error import BenchError
from bench.report import progress

BENCH = Path(__file__).parent
TPC_QUERY_COUNTS = {"tpcds": 99, "tpch": 22}

# Each database that is not a plain TPC one: what it is a copy of, and its script.
SCRIPTED = {
    "tpch_indexed": ("tpch", "data/tpch_keys.sql"),
    "tpcds_partitioned": ("tpcds", "data/tpcds_partitions.sql"),
    "workloads": (None, "workloads/schema.sql"),
    "cases": ("workloads", "data/cases.sql"),
    "pgbench": (None, "data/pgbench.sql"),
    "orm": (None, "cases/orm/schema.sql"),
    "orm_no_fk": ("orm", "cases/orm/drop_fk_indexes.sql"),
    "reports": (None, "cases/reports/schema.sql"),
    "indexed": (None, "cases/indexed/schema.sql"),
    "joined": (None, "cases/joined/schema.sql"),
    "losses": (None, "cases/losses/schema.sql"),
    "faults": (None, "cases/faults/schema.sql"),
    "keys": (None, "data/keys.sql"),
    "ranges": (None, "data/ranges.sql"),
    "search": (None, "search/tables.sql"),
}
DATABASES = [*TPC_QUERY_COUNTS, *SCRIPTED]


@dataclass(frozen=True)
class Block:
    """A statement, and the values of its "-- feature:", "-- setup:" and "-- rival:" lines."""

    sql: str
    feature: str = ""
    setup: str = ""
    rival: str = ""


def plain_database(database: str) -> str:
    """Return the database with the same rows, but no added indexes or partitions."""
    return database.removesuffix("_indexed").removesuffix("_partitioned")


def named_blocks(path: str) -> dict[str, Block]:
    """Read the blocks that follow "-- name: NAME" lines in a file under bench/."""
    _, *parts = re.split(r"^-- name: (\w+)\n", (BENCH / path).read_text(), flags=re.MULTILINE)
    return {
        name: Block(
            re.sub(r"^--.*\n", "", text, flags=re.MULTILINE).strip(),
            **dict(re.findall(r"^-- (feature|setup|rival): (.*)", text, flags=re.MULTILINE)),
        )
        for name, text in zip(parts[::2], parts[1::2], strict=True)
    }


def named_queries(path: str) -> dict[str, str]:
    """Read only the statements of a file's blocks."""
    return {name: block.sql for name, block in named_blocks(path).items()}


def conda_program(environment: str, package: str, program: str) -> Path:
    """Return the path of a program from conda-forge, installing it if need be."""
    command = [str(BENCH.parent / "scripts/conda-env"), environment, package]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"Could not get {package}.")
    return Path(done.stdout.strip()) / "bin" / program


class Datasets:
    """The generated files in a directory, and the databases in the cluster."""

    def __init__(self, directory: Path, scale: int) -> None:
        self.directory = directory
        self.scale = scale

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
                f"""SET statement_timeout = 0;
                DROP DATABASE IF EXISTS {database};
                CREATE DATABASE {database} TEMPLATE {template or "template0"};
                \\connect {database}
                CREATE EXTENSION IF NOT EXISTS pg_prewarm;
                SET statement_timeout = 0;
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
            progress(f"Generating {benchmark} at scale {self.scale}, once")
            partial = files.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            arguments = [benchmark, str(self.scale), str(partial)]
            subprocess.run([python, BENCH / "generate_tpc.py", *arguments], check=True)
            partial.rename(files)
        return files


def _loaded_version(database: str) -> str:
    with connect("postgres") as session:
        return session.value(
            "SELECT shobj_description(oid, 'pg_database') FROM pg_database"
            f" WHERE datname = '{database}'"
        )
