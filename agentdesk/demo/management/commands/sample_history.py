from typing import Any

from django.conf import settings

from agentdesk import home
from agentdesk.core import commands
from agentdesk.core.errors import Conflict
from agentdesk.demo import history


class Command(commands.Command):
    help = "Fill the running demo with nine weeks of sample history, for the dashboard and the autonomy pages."

    def handle(self, *args: Any, **options: Any) -> None:
        if not home.load_services(settings.HOME).get("store_url"):
            raise Conflict("Sample history is only for the demo. Start it with `agentdesk up --demo`.")
        history.add(self.stdout.write)
        self.stdout.write(f"Done. Sign in as auditor, and open {settings.PUBLIC_URL}/traces/dashboard/")
        self.stdout.write(f"As admin, {settings.PUBLIC_URL}/autonomy/ladder/ shows what could run alone.")
