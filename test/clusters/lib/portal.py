"""Run a query whole, and then update its first row through a named portal."""

import asyncio
import sys

import asyncpg  # type: ignore


async def main(query: str, table: str) -> None:
    connection = await asyncpg.connect()
    statement = await connection.prepare(query)
    print(len(await statement.fetch()), "rows")

    async with connection.transaction():
        row = await (await statement.cursor()).fetchrow()
        portal = await connection.fetchval("SELECT name FROM pg_cursors WHERE name <> ''")
        status = await connection.execute(f'UPDATE {table} SET id = id WHERE CURRENT OF "{portal}"')
        print(row[0], status)
        print(await connection.fetchval(f"SELECT id FROM {table} ORDER BY ctid DESC LIMIT 1"))


asyncio.run(main(*sys.argv[1:]))
