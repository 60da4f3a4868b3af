import os

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentdesk.settings")

_django = get_asgi_application()

from agentdesk.stack.limits import Limits  # noqa: E402  Needs Django to be set up.

application = Limits(_django)
