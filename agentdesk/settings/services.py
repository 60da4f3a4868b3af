"""The home folder, keys, PostgreSQL, Redis, Celery and logs."""

import dj_database_url

from agentdesk import home
from agentdesk.settings import environment

HOME = home.home_folder()
_secrets = home.load_secrets(HOME)
_services = home.load_services(HOME)

SECRET_KEY = environment.text("AGENTDESK_SECRET_KEY") or _secrets["secret_key"]
AUDIT_KEY = environment.text("AGENTDESK_AUDIT_KEY") or _secrets["audit_key"]
ENCRYPTION_KEYS = environment.items("AGENTDESK_ENCRYPTION_KEYS", _secrets["encryption_keys"])

PUBLIC_URL = environment.text("AGENTDESK_URL", _services.get("url", "http://127.0.0.1:8000")).rstrip("/")
DEMO = environment.flag("AGENTDESK_DEMO")

DATABASE_URL = environment.text("DATABASE_URL", _services.get("database_url", ""))
REDIS_URL = environment.text("REDIS_URL", _services.get("redis_url", ""))

DATABASES = {"default": dj_database_url.parse(DATABASE_URL or "postgresql:///agentdesk")}

CELERY_BROKER_URL = REDIS_URL
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
