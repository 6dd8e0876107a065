"""A Prefect server for users who run none.

Prefect's own temporary server starts late, migrates a shared database, and outlives a killed parent.
"""

import asyncio
import socket
import sys

from worthit.runtime.garbage import collect_seldom


def serve(listening: socket.socket, *, is_throwaway: bool) -> None:
    collect_seldom()
    import uvicorn
    from prefect.server.api.server import create_app

    async def main() -> None:
        if is_throwaway:
            await _create_tables()
        # With no lifespan there are no migrations and no background services: nobody will read a throwaway's history.
        app = create_app(ephemeral=is_throwaway)
        config = uvicorn.Config(app, lifespan="off" if is_throwaway else "on", log_level="critical")
        await uvicorn.Server(config).serve([listening])

    asyncio.run(main())


async def _create_tables() -> None:
    from prefect.server.database import provide_database_interface
    from sqlalchemy.schema import CreateIndex, CreateTable

    database = provide_database_interface()
    async with (await database.engine()).begin() as connection:
        for table in database.Base.metadata.tables.values():
            await connection.execute(CreateTable(table))
            for index in table.indexes:
                if index.unique:  # The others only add speed, and their names clash.
                    await connection.execute(CreateIndex(index))


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), is_throwaway=sys.argv[2] == "throwaway")
