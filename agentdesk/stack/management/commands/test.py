import time
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from agentdesk.stack import scratch, standalone


class Command(standalone.Command):
    help = "Run policy cases through the gate, in a scratch database. Exits 0 only if all of them hold."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="FILE", help="A YAML file of cases.")
        parser.add_argument("-k", dest="words", default="", help="Run only the cases whose name holds these words.")
        parser.add_argument("-q", "--quiet", action="store_true", help="Print no line for a case that passes.")
        parser.add_argument("--junit", type=Path, metavar="PATH", help="Also write the results there, as JUnit XML.")
        parser.add_argument(
            "--require-coverage", action="store_true", help="Fail for each rule, limit or check that no case exercises."
        )

    def handle(self, *args: Any, paths: list[Path], words: str, junit: Path | None, **options: Any) -> None:
        if words and options["require_coverage"]:
            raise CommandError("--require-coverage needs all the cases, so leave out -k.")
        started = time.monotonic()
        with scratch.database():
            from agentdesk.stack import schema
            from agentdesk.workspace.cases import files, reports, running

            case_files = [files.load(path) for path in dict.fromkeys(paths)]
            schema.create()
            run = running.run(case_files, words=words)
        if not run.results:
            raise CommandError(f"No case has “{words}” in its name.")
        if options["require_coverage"]:
            run.results += reports.as_failures(run)
        for line in reports.lines(run, seconds=time.monotonic() - started, is_quiet=options["quiet"]):
            self.stdout.write(line)
        if junit:
            junit.parent.mkdir(parents=True, exist_ok=True)
            junit.write_text(reports.junit(run), encoding="utf-8")
        if any(result.outcome != "passed" for result in run.results):
            raise SystemExit(1)
