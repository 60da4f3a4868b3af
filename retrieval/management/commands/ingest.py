from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db.models import Q

from agentdesk.core.commands import Command as BaseCommand
from agentdesk.core.values import clean_text
from retrieval import progress, uploads
from retrieval.arrivals import Arrivals
from retrieval.collections import collection_named
from retrieval.files import files_in, is_document, local_file
from retrieval.ingestion import LONGEST_NAME, Incoming, document_name, ingest
from retrieval.omissions import note_skipped
from retrieval.outcomes import Result, tally
from retrieval.restrictions import Readers, restrict_ahead


class Command(BaseCommand):
    help = "Index files and folders into a collection. Returns when they can be searched."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--collection", required=True, metavar="NAME")
        parser.add_argument(
            "--read-by",
            action="append",
            metavar="GROUP,user:NAME",
            help="Restrict the documents to these readers. Without it, a known document keeps the readers it has.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        collection = collection_named(options["collection"])
        readers = Readers.named(options["read_by"]) if options["read_by"] else None
        files, folders, skipped = self._files(options["paths"])
        for folder, inside in skipped.items():
            note_skipped(collection, inside, folder=folder)
        if not files:
            raise CommandError(f"There is nothing to index in {', '.join(map(str, options['paths']))}.")
        names = {name for file in files if 0 < len(name := document_name(file.name)) <= LONGEST_NAME}
        if readers is not None:
            restrict_ahead(collection=collection, names=names, readers=readers, actor=None)
        arrivals = Arrivals(collection, listed_before=Q(source=None, folder__in=list(folders)))
        results: Counter[str] = Counter()
        failures, keywords_only, in_part = [], "", 0
        shown = progress.printed_to(self.stderr)
        outcomes = ingest(collection=collection, files=files, actor=None, arrivals=arrivals, progress=shown)
        for number, outcome in enumerate(outcomes, 1):
            results[outcome.result] += 1
            in_part += bool(outcome.warnings)
            keywords_only = keywords_only or outcome.keywords_only
            if outcome.result is Result.FAILED:
                failures.append(f"{outcome.name}: {outcome.problem}")
            if outcome.result is Result.POSTPONED:
                file = next(each for each in files if document_name(each.name) == outcome.name)
                uploads.postpone(collection, outcome.name, file.read())
            remarks = " ".join([outcome.remarks, *outcome.warnings]).strip()
            self.stdout.write(
                f"[{number}/{len(files)}] {outcome.result} {outcome.name}{': ' if remarks else ''}{remarks}"
            )
            self.stdout.flush()
        for folder, inside in folders.items():
            collection.documents.filter(source=None, name__in=inside).update(folder=folder)
        for name in arrivals.finish(names):
            self.stdout.write(f"closed {name}: it may be a restricted file that has moved. An admin can open it.")
        omitted = tally({"read in part": in_part, "skipped": sum(map(len, skipped.values()))})
        self.stdout.write(f"{collection}: {tally(results)}.{omitted and f' Note: {omitted}.'}")
        if keywords_only:
            self.stderr.write(f"Indexed for keyword search only. {keywords_only}")
        if failures:
            raise CommandError("\n".join([f"{len(failures)} of {len(files)} files could not be read.", *failures]))

    def _files(self, paths: list[Path]) -> tuple[list[Incoming], dict[str, list[str]], dict[str, list[str]]]:
        """The files, the names that each folder gave, and those that were skipped in each."""
        if missing := [str(path) for path in paths if not path.exists()]:
            raise CommandError(f"There is no file or folder {', '.join(missing)}. Nothing was indexed.")
        files: dict[str, Incoming] = {}
        folders: dict[str, list[str]] = {}
        skipped: dict[str, list[str]] = {}
        for path in dict.fromkeys(paths):
            folder = clean_text(str(path.resolve()))
            if path.is_dir():
                skipped[folder] = []
            for file in files_in(path) if path.is_dir() else [local_file(path, path.name)]:
                if path.is_dir() and not is_document(file.name):
                    self.stdout.write(f"skipped {file.name!r}: not a kind of file that can be read")
                    skipped[folder].append(file.name)
                elif files.setdefault(file.name, file).marker != file.marker:
                    raise CommandError(f"Two files would both be called {file.name}. Give their parent folder instead.")
                elif path.is_dir():
                    folders.setdefault(folder, []).append(document_name(file.name))
        return list(files.values()), folders, skipped
