from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from agentdesk.core.commands import Command as BaseCommand
from retrieval.files import files_in, is_document, local_file
from retrieval.ingestion import Incoming, Result, ingest, tally
from retrieval.naming import collection_named


class Command(BaseCommand):
    help = "Index files and folders into a collection. Returns when they can be searched."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--collection", required=True, metavar="NAME")

    def handle(self, *args: Any, **options: Any) -> None:
        collection = collection_named(options["collection"])
        files = self._files(options["paths"])
        results: Counter[Result] = Counter()
        failures, keywords_only = [], ""
        for number, outcome in enumerate(ingest(collection=collection, files=files, actor=None), 1):
            results[outcome.result] += 1
            keywords_only = keywords_only or outcome.keywords_only
            if outcome.result is Result.FAILED:
                failures.append(f"{outcome.name}: {outcome.problem}")
            remarks = " ".join([outcome.problem, *outcome.warnings]).strip()
            self.stdout.write(
                f"[{number}/{len(files)}] {outcome.result} {outcome.name}{': ' if remarks else ''}{remarks}"
            )
            self.stdout.flush()
        self.stdout.write(f"{collection}: {tally(results)}.")
        if keywords_only:
            self.stderr.write(f"Indexed for keyword search only. {keywords_only}")
        if failures:
            raise CommandError("\n".join([f"{len(failures)} of {len(files)} files could not be read.", *failures]))

    def _files(self, paths: list[Path]) -> list[Incoming]:
        if missing := [str(path) for path in paths if not path.exists()]:
            raise CommandError(f"There is no file or folder {', '.join(missing)}. Nothing was indexed.")
        files: dict[str, Incoming] = {}
        for path in dict.fromkeys(paths):
            for file in files_in(path) if path.is_dir() else [local_file(path, path.name)]:
                if path.is_dir() and not is_document(file.name):
                    self.stdout.write(f"skipped {file.name!r}: not a kind of file that can be read")
                elif files.setdefault(file.name, file).marker != file.marker:
                    raise CommandError(f"Two files would both be called {file.name}. Give their parent folder instead.")
        if not files:
            raise CommandError(f"There is nothing to index in {', '.join(map(str, paths))}.")
        return list(files.values())
