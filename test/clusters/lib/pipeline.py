"""In one pipeline, declare a held cursor and update its first row."""

import sys

from pgsession import connect


def main(query: str, table: str) -> None:
    with connect() as session:
        connection = session.connection
        with connection.pipeline():
            connection.execute(f"DECLARE c NO SCROLL CURSOR WITH HOLD FOR {query}")
            connection.execute("FETCH c")
            update = connection.execute(f"UPDATE {table} SET id = id WHERE CURRENT OF c")
        print(update.statusmessage)


main(*sys.argv[1:])
