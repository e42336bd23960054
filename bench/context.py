"""What a group of measurements is, and what it is given to work with."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from bench.datasets import Datasets, named_queries, plain_database
from bench.duck import DuckDB
from bench.measure import Query
from bench.report import Report
from bench.server import Server

WORKLOADS = named_queries("workloads/queries.sql")
VARIANTS = named_queries("data/variants.sql")


@dataclass(frozen=True)
class Search:
    """Which generated cases to try: those of these numbers that have all these pieces."""

    seed: int
    numbers: range
    pieces: set[str]


@dataclass(frozen=True)
class Context:
    """One run of the benchmark."""

    datasets: Datasets
    server: Server
    duckdb: DuckDB | None
    report: Report
    output: Path
    major_version: int
    search: Search

    def query(self, name: str) -> Query:
        """Return a workload by name, or a TPC query such as tpch_indexed_q20."""
        if sql := (WORKLOADS | VARIANTS).get(name):
            return Query("workloads", sql, outcome="id")
        database, _, number = name.rpartition("_q")
        sql = self.datasets.tpc_query(plain_database(database), int(number))
        return Query(database, sql).under(work_mem="64MB")


@dataclass(frozen=True)
class Group:
    """Measurements that share a table.  run() is given the cases that were picked."""

    name: str
    cases: Iterable[str]
    run: Callable[[Context, list[str]], None]
    by_default: bool = True
