from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from agentdesk.core import commands
from agentdesk.core.errors import InvalidInput, NotFound, Unavailable
from agentdesk.core.models import User
from connectors.health import check_connection
from connectors.importing.catalogue import import_tools, read_catalogue
from connectors.models import Connector, Health


class Command(commands.Command):
    help = "Test a connector, list its operations, or import them as tools."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("verb", choices=["test", "operations", "import"])
        parser.add_argument("name", help="The connector.")
        parser.add_argument("operations", nargs="*", help="What to import, by the names that `operations` prints.")
        parser.add_argument("--all", action="store_true", help="Import every operation that can be.")
        parser.add_argument("--file", type=Path, help="An OpenAPI description, instead of the connector's openapi_url.")
        parser.add_argument("--prefix", default="", help="Starts the name of each imported tool.")
        parser.add_argument("--user", help="Whose own connection to use, where each person has one.")

    def handle(self, *args: Any, verb: str, name: str, **options: Any) -> None:
        if (connector := Connector.objects.filter(name=name).first()) is None:
            raise NotFound(f"There is no connector called {name}.")
        user = User.objects.filter(username=options["user"]).first()
        if options["user"] and user is None:
            raise NotFound(f"There is no user called {options['user']}.")
        if verb == "test":
            check_connection(connector=connector, user=user)
            if connector.health != Health.HEALTHY:
                raise Unavailable(connector.health_detail)
            self.stdout.write(connector.health_detail)
        else:
            self._operations(connector, user, importing=verb == "import", **options)

    def _operations(self, connector: Connector, as_user: User | None, *, importing: bool, **options: Any) -> None:
        if importing and not (options["all"] or options["operations"]):
            raise InvalidInput("Name the operations to import, or give --all.")
        offers = read_catalogue(connector=connector, user=as_user, description=_content(options["file"]))
        for offer in offers:
            if offer.refusal and (options["all"] or not importing):
                self.stdout.write(f"! {offer.name} ({offer.id}) cannot be imported. {offer.refusal}")
            elif not importing:
                self.stdout.write(f"  {offer.name} ({offer.id})")
        if importing:
            chosen = options["operations"] or [offer.id for offer in offers if not offer.refusal]
            made = import_tools(connector=connector, chosen=chosen, actor=None, prefix=options["prefix"])
            self.stdout.write("".join(f"+ tool {tool.name}\n" for tool in made), ending="")
            self.stdout.write(f"{len(made)} imported. An imported tool starts disabled and high_stakes.")
        held = [
            f"{tool.name} has changed upstream, and waits for an admin." for tool in connector.tools.all() if tool.held
        ]
        for warning in filter(None, [connector.catalogue.note, *held]):
            self.stderr.write(f"Warning: {warning}", self.style.WARNING)


def _content(path: Path | None) -> bytes | None:
    try:
        return path.read_bytes() if path else None
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}.") from None
