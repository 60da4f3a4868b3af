from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from agentdesk.core.commands import Command as BaseCommand
from retrieval.audit import run_audit
from retrieval.audit.findings import explained
from retrieval.audit.golden import import_questions
from retrieval.audit.running import TOP
from retrieval.collections import collection_named
from retrieval.models import AuditReport, Collection


class Command(BaseCommand):
    help = "Audit how well collections answer their golden questions. Exits 0 only if all pass."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("collections", nargs="*", metavar="COLLECTION", help="Default: all.")
        parser.add_argument("--import", dest="file", type=Path, help="First add the questions in a CSV or JSONL file.")

    def handle(self, *args: Any, **options: Any) -> None:
        collections = [collection_named(name) for name in options["collections"]]
        if file := options["file"]:
            self._import(file, collections)
        if not (collections := collections or list(Collection.objects.all())):
            raise CommandError("There are no collections.")
        reports = [self._show(run_audit(collection=collection)) for collection in collections]
        if failed := [report.collection.name for report in reports if not report.passed]:
            raise CommandError(f"The retrieval audit failed for {', '.join(failed)}.")

    def _import(self, file: Path, collections: list[Collection]) -> None:
        if len(collections) != 1:
            raise CommandError("Name one collection to import the questions into.")
        try:
            content = file.read_bytes()
        except OSError as error:
            raise CommandError(f"{file} cannot be opened: {error.strerror}.") from error
        count = import_questions(collection=collections[0], name=file.name, content=content, actor=None)
        self.stdout.write(f"Questions imported: {count}.")

    def _show(self, report: AuditReport) -> AuditReport:
        measures = {f"recall@{TOP}": report.recall, "nDCG@10": report.ndcg}
        measures |= {"answered": report.answered, "abstained": report.abstained}
        figures = [f"{name} {value:.2f}" for name, value in measures.items() if value is not None]
        lines = [
            ", ".join([f"questions {len(report.questions)}", *figures]),
            *report.reasons,
            *(f"“{asked['question']}” {asked['fault']}" for asked in report.questions if asked["fault"]),
            *(f"{found.kind.replace('_', ' ')}: {found.name}. {found.detail}" for found in explained(report, None)),
        ]
        self.stdout.write("\n  ".join([f"{report.collection}: {'passed' if report.passed else 'FAILED'}", *lines]))
        return report
