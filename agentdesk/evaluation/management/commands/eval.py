import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from agentdesk.core import commands
from agentdesk.evaluation import scores, scratch, suites
from agentdesk.evaluation.running import CONFIGURED
from agentdesk.evaluation.scores import html


class Command(commands.Command):
    help = "Run a task suite in a scratch installation. Exits 1 when it scores under its pass mark."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("suite", help="A suite file, or a shipped one: `demo` or `dialogues`.")
        parser.add_argument(
            "--model",
            action="append",
            dest="models",
            help="`guided`, a model of the suite's workspace, or PROVIDER:MODEL[@URL]. Repeat it to compare.",
        )
        parser.add_argument("--repeat", type=int, default=1, metavar="K", help="Run each task K times, for pass^K.")
        parser.add_argument("--three-ways", action="store_true", help="Also with retrieval only, and tools only.")
        parser.add_argument("--pass-mark", type=float, help="From 0 to 1. Default: the suite's.")
        parser.add_argument("--timeout", type=float, default=300, help="Seconds for one trial.")
        parser.add_argument("--report", type=Path, default=Path("eval-report"), help="The folder for the reports.")

    def handle(self, *args: Any, suite: str, repeat: int, report: Path, **options: Any) -> None:
        loaded = suites.load(suite)
        mark = loaded.spec.pass_mark if options["pass_mark"] is None else options["pass_mark"]
        if repeat < 1 or not 0 <= mark <= 1:
            raise CommandError("--repeat is 1 or more, and --pass-mark is from 0 to 1.")
        scratch.disarmed(loaded.workspace, "")  # Refuses what it cannot stand in for, before the slow start.
        report.mkdir(parents=True, exist_ok=True)
        self.stderr.write("Starting a scratch installation.", style_func=str)
        ways = list(scores.WAYS) if options["three_ways"] else ["both"]
        models = list(dict.fromkeys(options["models"] or [CONFIGURED]))
        request = {
            "suite": str(loaded.path),
            "models": models,
            "ways": ways,
            "repeat": repeat,
            "seconds": options["timeout"],
        }
        trials = scratch.evaluate(request)

        found = scores.scores(trials)
        self._print(scores.table(found), trials)
        results = {"suite": suite, "pass_mark": mark, "scores": [asdict(score) for score in found], "trials": trials}
        (report / "results.json").write_text(json.dumps(results, indent=2, ensure_ascii=False), encoding="utf-8")
        page = html(suite=suite, pass_mark=mark, trials=trials)
        (report / "report.html").write_text(page, encoding="utf-8")
        self.stdout.write(f"\nWrote {report / 'results.json'} and {report / 'report.html'}.")
        for score in found:
            if not score.meets(mark):
                raise CommandError(f"{score.model} scored {score.pass_k[-1]:.0%}, under the pass mark of {mark:.0%}.")

    def _print(self, rows: list[list[str]], trials: list[dict[str, Any]]) -> None:
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            self.stdout.write("  ".join(map(str.ljust, row, widths)).rstrip())
        trials = [trial for trial in trials if trial["way"] == "both"]  # The other ways are meant to fall short.
        failed = [trial for trial in trials if trial["failure"]]
        for line in dict.fromkeys(
            "{model}: {task} [{failure[layer]}] {failure[why]}".format_map(each) for each in failed
        ):
            self.stdout.write(line)
        if noticed := sum(bool(trial["notices"]) for trial in trials):
            self.stdout.write(f"{noticed} trials had a notice, such as a fall back to another planner. See the report.")
