"""The home folder, keys, PostgreSQL, Redis, workers, retention and monitoring."""

import re
import ssl

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from agentdesk import home
from agentdesk.core import database_tls
from agentdesk.settings import environment

HOME = home.home_folder()
_services = home.load_services(HOME)

# Signs sessions and links. Generated into the home folder when unset.
SECRET_KEY = environment.text("AGENTDESK_SECRET_KEY") or home.load_secrets(HOME)["secret_key"]
# Seals the audit chain, and can never be changed. Generated into the home folder when unset.
AUDIT_KEY = environment.text("AGENTDESK_AUDIT_KEY") or home.load_secrets(HOME)["audit_key"]
# Keys for stored secrets: the first encrypts, and any decrypts. Generated into the home folder when unset.
_keys = environment.items("AGENTDESK_ENCRYPTION_KEYS")
ENCRYPTION_KEYS = _keys or home.load_secrets(HOME)["encryption_keys"].split(",")
if not all(re.fullmatch(r"[\w+/-]{43}=", key, re.ASCII) for key in ENCRYPTION_KEYS):
    raise ImproperlyConfigured(
        "Each of AGENTDESK_ENCRYPTION_KEYS must be 32 bytes in base64: `openssl rand -base64 32`."
    )

# The address that people use, for links. Defaults to that of `up`. With https, cookies are secure and HSTS is on.
PUBLIC_URL = environment.text("AGENTDESK_URL", _services.get("url", "http://127.0.0.1:8000")).rstrip("/")
# Lets anyone on this machine switch between the sample accounts. `up --demo` sets it; never set it yourself.
DEMO = environment.flag("AGENTDESK_DEMO")

# A PostgreSQL with pgvector 0.8 or later, in place of the embedded one.
DATABASE_URL = environment.text("DATABASE_URL", _services.get("database_url", ""))
# A Redis in place of the embedded one. It need not persist anything.
REDIS_URL = environment.text("REDIS_URL", _services.get("redis_url", ""))

if not PUBLIC_URL.startswith(("http://", "https://")):
    raise ImproperlyConfigured(f"AGENTDESK_URL must look like https://desk.example.com, not {PUBLIC_URL!r}.")
if REDIS_URL and not REDIS_URL.startswith(("redis://", "rediss://")):
    raise ImproperlyConfigured("REDIS_URL must look like redis://:PASSWORD@HOST:6379/0, or start with rediss://.")
try:
    _database = dj_database_url.parse(DATABASE_URL or "postgresql:///agentdesk", conn_max_age=None)
except ValueError:
    _database = {}
if _database.get("ENGINE") != "django.db.backends.postgresql" or not _database.get("NAME"):
    raise ImproperlyConfigured("DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:5432/NAME.")
_database["ENGINE"] = "agentdesk.stack.database"
_database["CONN_HEALTH_CHECKS"] = True
_options = {"connect_timeout": 5, "keepalives_idle": 30, **(_database.get("OPTIONS") or {})}
_database["OPTIONS"] = database_tls.verified(_options | ({"host": _database["HOST"]} if _database["HOST"] else {}))
DATABASES = {"default": _database}
# After how long PostgreSQL ends a transaction whose process has gone silent, and frees its locks. 0 means never.
IDLE_TRANSACTION_SECONDS = environment.number("AGENTDESK_IDLE_TRANSACTION_SECONDS", 15)
if not 0 <= IDLE_TRANSACTION_SECONDS <= 86400:
    raise ImproperlyConfigured("AGENTDESK_IDLE_TRANSACTION_SECONDS must be between 0 and 86400.")
# The most database connections that one web process holds.
WEB_CONNECTIONS = int(environment.number("AGENTDESK_WEB_CONNECTIONS", 20))

# Jobs mostly wait, on a model or on another system, so each worker is one process with many threads.
WORKER_THREADS = {
    # How many runs one planning worker moves at once.
    "planning": int(environment.number("AGENTDESK_PLANNING_THREADS", 64)),
    # How many actions one execution worker carries out at once.
    "execution": int(environment.number("AGENTDESK_EXECUTION_THREADS", 32)),
    # How many documents one ingestion worker reads at once.
    "ingestion": int(environment.number("AGENTDESK_INGESTION_THREADS", 2)),
    # How many periodic jobs and deliveries one upkeep worker runs at once.
    "upkeep": int(environment.number("AGENTDESK_UPKEEP_THREADS", 8)),
}
if min(*WORKER_THREADS.values(), WEB_CONNECTIONS - 1) < 1:
    raise ImproperlyConfigured("A worker needs at least one thread, and AGENTDESK_WEB_CONNECTIONS must be at least 2.")

CELERY_BROKER_URL = REDIS_URL
# Left to itself, Celery checks no certificate. The URL's own `ssl_` options take the place of these.
CELERY_BROKER_USE_SSL = REDIS_URL.startswith("rediss://") and {"ssl_cert_reqs": ssl.CERT_REQUIRED}
CELERY_BROKER_TRANSPORT_OPTIONS = {
    # Sweepers find whatever a lost message leaves undone, so Redis keeps no copies and publishers never wait for it.
    "ack_emulation": False,
    "max_retries": 0,
    "socket_connect_timeout": 1,
    "socket_timeout": 3,
    "socket_keepalive": True,
}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CHANNEL_ERROR_RETRY = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # Concerns late acknowledgement, which no job uses.
CELERY_WORKER_CONSUMER = "agentdesk.stack.processes.worker:Consumer"
CELERY_WORKER_ENABLE_PREFETCH_COUNT_REDUCTION = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1

# After this many days the content of conversations, finished actions and audit events is erased. 0 keeps it.
RETENTION_DAYS = environment.number("AGENTDESK_RETENTION_DAYS", 0)
if not (RETENTION_DAYS == 0 or 1 <= RETENTION_DAYS <= 36500):
    raise ImproperlyConfigured("AGENTDESK_RETENTION_DAYS must be between 1 and 36500, or 0 to keep everything.")

# The bearer token for `/metrics`, which is off without one.
METRICS_TOKEN = environment.text("AGENTDESK_METRICS_TOKEN")
# An OTLP/HTTP collector, which turns tracing on. OpenTelemetry's other variables work too.
OTLP_ENDPOINT = environment.text("OTEL_EXPORTER_OTLP_ENDPOINT")
# The service's name in traces.
OTEL_SERVICE_NAME = environment.text("OTEL_SERVICE_NAME", "agentdesk")

# text or json.
_log_format = environment.text("AGENTDESK_LOG_FORMAT", "text").lower()
# debug, info, warning or error. At info, each request and each job is a line.
_log_level = environment.text("AGENTDESK_LOG_LEVEL", "warning").upper()
if _log_format not in ("text", "json"):
    raise ImproperlyConfigured(f"AGENTDESK_LOG_FORMAT must be text or json, not {_log_format!r}.")
if _log_level not in ("DEBUG", "INFO", "WARNING", "ERROR"):
    raise ImproperlyConfigured(f"AGENTDESK_LOG_LEVEL must be debug, info, warning or error, not {_log_level!r}.")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"ours": {"()": f"agentdesk.stack.observability.logs.{_log_format.title()}Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "ours"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # The level is for our own packages. Libraries would log addresses and bodies.
        **{package: {"level": _log_level} for package in ("agentdesk", "approvals", "retrieval", "connectors")},
        "django": {"handlers": [], "level": "ERROR"},
        "psycopg.pool": {"level": "ERROR"},
    },
}
