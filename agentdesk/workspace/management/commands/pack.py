from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from agentdesk.core import commands
from agentdesk.core.errors import InvalidInput
from agentdesk.workspace.packs.installing import install_pack
from agentdesk.workspace.packs.library import find_pack, read_pack, shipped


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


class Command(commands.Command):
    help = "Install a pack of ready-made tools, or list the packs."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("pack", nargs="?", help="A pack's name, or a .yaml file. Leave it out to list them.")
        parser.add_argument("--set", action="append", default=[], metavar="SETTING=VALUE", dest="answers")
        parser.add_argument("--env", action="append", default=[], metavar="SETTING=VARIABLE", help="For a secret.")
        parser.add_argument("--used-by", type=_names, default=[], metavar="GROUPS")
        parser.add_argument("--reviewed-by", type=_names, default=[], metavar="GROUPS")
        parser.add_argument("--agent", type=_names, default=[], metavar="AGENTS", help="Who gets the tools.")
        parser.add_argument("--name", default="", help="The connector's name, to install one pack twice.")
        parser.add_argument("--check", action="store_true", help="Only print the difference.")

    def execute(self, *args: Any, **options: Any) -> Any:
        self.needs_database = bool(options["pack"])
        return super().execute(*args, **options)

    def handle(self, *args: Any, pack: str | None, **options: Any) -> None:
        if pack is None:
            self._list()
            return
        answers: dict[str, Any] = _pairs(options["answers"])
        answers |= {name: {"env": variable} for name, variable in _pairs(options["env"]).items()}
        report = install_pack(
            pack=read_pack(Path(pack)) if Path(pack).suffix else find_pack(pack.lower()),
            answers=answers,
            agents=options["agent"],
            actor=None,
            from_web=False,
            **{name: options[name] for name in ("name", "used_by", "reviewed_by", "check")},
        )
        self.stdout.write(str(report))
        for warning in report.warnings:
            self.stderr.write(f"Warning: {warning}", self.style.WARNING)

    def _list(self) -> None:
        for name, pack in shipped().items():
            self.stdout.write(f"{name}: {pack.about.description} {pack.about.tried}")
            for setting, each in pack.about.inputs.items():
                default = "" if each.default is None else f" (default: {each.default or 'none'})"
                self.stdout.write(f"    --set {setting}=...  {each.label}{default}. {each.help}".rstrip())


def _pairs(items: list[str]) -> dict[str, str]:
    if not all("=" in item for item in items):
        raise InvalidInput("Write each setting as NAME=VALUE.")
    return dict(item.split("=", 1) for item in items)
