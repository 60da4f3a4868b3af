from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

from agentdesk.core.commands import Command as BaseCommand
from retrieval.audit import run_audit
from retrieval.collections import collection_named
from retrieval.sources.syncing import sync


class Command(BaseCommand):
    help = "Sync a collection's sources now, then audit it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("collection", metavar="COLLECTION")
        parser.add_argument(
            "--remove-missing", action="store_true", help="Remove what a source no longer lists, however much."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        collection = collection_named(options["collection"])
        if not collection.sources.update(due_at=timezone.now()):
            raise CommandError(f"{collection} has no sources.")
        for source in collection.sources.all():
            ran = sync(source.pk, remove_missing=options["remove_missing"])
            source.refresh_from_db()
            self.stdout.write(f"{source}: {(source.summary or 'nothing read') if ran else 'a worker is syncing it'}")
            if ran and source.failures:
                self.stderr.write(source.failures)
        run_audit(collection=collection)
        if problems := [f"{source}: {source.problem}" for source in collection.sources.exclude(problem="")]:
            raise CommandError("\n".join(problems))
