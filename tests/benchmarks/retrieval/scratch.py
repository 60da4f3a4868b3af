"""A database of the benchmark's own, on the servers in DATABASE_URL and REDIS_URL or on embedded ones."""

import argparse
import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import django

from agentdesk.stack import backing
from agentdesk.stack.supervisor import Supervisor


def arguments(description, data_set):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--shared-data", type=Path, default=Path("../shared/data"), help="A folder of public data sets."
    )
    parser.add_argument("--keep", action="store_true", help="Keep the database in DATABASE_URL for the next run.")
    parser.set_defaults(data_set=data_set)
    return parser


def data_folder(options):
    if not (folder := options.shared_data / options.data_set).is_dir():
        print(f"Skipped: there is no {folder}. Name the data's folder with --shared-data.")
        sys.exit()
    return folder


@contextmanager
def database(name, keep):
    with tempfile.TemporaryDirectory(prefix="agentdesk-benchmark-") as home, Supervisor(Path(home)) as supervisor:
        services = backing.start(supervisor, Path(home), print, {})
        services.wait(supervisor)
        services.export()
        os.environ.update(AGENTDESK_HOME=home, DJANGO_SETTINGS_MODULE="agentdesk.settings")
        django.setup()
        from django.db import connection

        connection.settings_dict["TEST"]["NAME"] = f"benchmark_{name}"
        original = connection.settings_dict["NAME"]
        connection.creation.create_test_db(verbosity=0, autoclobber=True, serialize=False, keepdb=keep)
        try:
            yield
        finally:
            connection.creation.destroy_test_db(original, verbosity=0, keepdb=keep)


def settle():
    """Do now what the workers and autovacuum do within minutes of an ingestion."""
    from django.db import connection

    from retrieval.index import spaces

    spaces.build_graph(spaces.active_space())
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
