"""`corpick query`."""

from argparse import Namespace

import duckdb

from corpick.api import open_project_snapshot
from corpick.cli.terminal.output import write_stdout
from corpick.cli.terminal.rows import RENDERERS
from corpick.errors import InputError
from corpick.export.guard import guard_copy_targets
from corpick.query.sql import open_database
from corpick.settings import Project

_ROWS_PER_CHUNK = 2_000


def run_query(project: Project, arguments: Namespace) -> None:
    if not (sql := arguments.sql).strip():
        raise InputError("The query is empty.")
    if sql.encode(errors="replace").decode() != sql:
        raise InputError("The query is not UTF-8. Check your terminal's encoding.")
    snapshot = open_project_snapshot(project)
    with open_database(snapshot) as database:
        try:
            if not (statements := database.extract_statements(sql)):
                raise InputError("The query contains no statement.")
            with guard_copy_targets(statements, project, arguments.project):
                column_names = [column[0] for column in database.execute(sql).description or ()]
            chunks = iter(lambda: database.fetchmany(_ROWS_PER_CHUNK), [])
            write_stdout(RENDERERS[arguments.format](column_names, chunks))
        except duckdb.OutOfMemoryException, duckdb.InternalError:
            raise
        except duckdb.Error as error:
            message = str(error).strip()
            if isinstance(error, duckdb.CatalogException):
                message += f"\nThe store's tables are {', '.join(snapshot.table_names)}."
            # A corrupt table also raises this class, so `open_database` needs it as the cause.
            cause = error if isinstance(error, duckdb.InvalidInputException) else None
            raise InputError(message) from cause
