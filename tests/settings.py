from agentdesk.settings import *  # noqa: F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
IDLE_TRANSACTION_SECONDS = 0  # A test is one transaction, which is idle while it waits for a browser or a command.
WHITENOISE_AUTOREFRESH = True  # Or each test's client would list all the static files before its first request.
