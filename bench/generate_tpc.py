"""Write a TPC benchmark's schema, data and queries.

Usage: generate_tpc.py tpcds|tpch SCALE DIRECTORY

Runs under a Python that has DuckDB 0.10, which has both generators built in.
"""

import sys
from pathlib import Path

import duckdb

GENERATORS = {"tpcds": "dsdgen", "tpch": "dbgen"}


def generate(benchmark: str, scale: int, directory: Path) -> None:
    """Write schema.sql, a CSV file for each table, and qN.sql for each query."""
    database = duckdb.connect(config={"threads": 1})
    database.execute("SET enable_progress_bar = false")
    database.execute(f"CALL {GENERATORS[benchmark]}(sf = {scale})")

    tables = database.execute("SELECT table_name, sql FROM duckdb_tables()").fetchall()
    (directory / "schema.sql").write_text("\n".join(sql for _, sql in tables))
    for table, _ in tables:
        database.table(table).write_csv(str(directory / f"{table}.csv"), header=False)

    queries = database.execute(f"SELECT query_nr, query FROM {benchmark}_queries()")
    for number, text in queries.fetchall():
        (directory / f"q{number}.sql").write_text(text)


if __name__ == "__main__":
    generate(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
