import os
from typing import Any

from django.conf import settings

from agentdesk import home
from agentdesk.core import commands
from agentdesk.core.errors import Conflict
from agentdesk.demo import history


class Command(commands.Command):
    help = "Fill the running demo with sample history, so that the autonomy pages can be tried at once."

    def handle(self, *args: Any, **options: Any) -> None:
        if not (store_url := home.load_services(settings.HOME).get("store_url")):
            raise Conflict("Sample history is only for the demo. Start it with `agentdesk up --demo`.")
        os.environ["AGENTDESK_DEMO_STORE_URL"] = store_url
        history.add(self.stdout.write)
        self.stdout.write(f"Done. Sign in as admin, and open {settings.PUBLIC_URL}/autonomy/ladder/")
