"""Who may connect, and how people sign in."""

from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from agentdesk.settings import environment
from agentdesk.settings.services import PUBLIC_URL


def _pairs(name: str, items: list[str]) -> list[tuple[str, str]]:
    """`a=b` maps a to b, and a bare `a` to itself. The last `=` divides, since a directory's names may hold one."""
    pairs = [(item.rpartition("=")[0].strip() or item, item.rpartition("=")[2].strip()) for item in items]
    if not all(ours for _, ours in pairs):
        raise ImproperlyConfigured(f"{name} is a list of NAME or THEIRS=OURS, divided by commas.")
    return pairs


_public = urlsplit(PUBLIC_URL)
# Host names to answer to, besides the one in AGENTDESK_URL.
ALLOWED_HOSTS = [*environment.items("AGENTDESK_ALLOWED_HOSTS", "127.0.0.1,localhost"), _public.hostname or ""]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
# Addresses and networks whose X-Forwarded-For and X-Forwarded-Proto are believed.
TRUSTED_PROXIES = environment.items("AGENTDESK_TRUSTED_PROXIES", "127.0.0.1")

SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _public.scheme == "https"
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if SECURE_SSL_REDIRECT else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
# Preloading commits a whole domain in every browser, which is for its owner to decide and not for one application.
SILENCED_SYSTEM_CHECKS = ["security.W021"]
SESSION_ENGINE = "agentdesk.accounts.sessions"
# How long a browser stays signed in.
SESSION_COOKIE_AGE = int(environment.number("AGENTDESK_SESSION_SECONDS", 7 * 24 * 3600))

# For each token or browser, in each web process. One address may make five times as many. 0 turns it off.
REQUESTS_PER_MINUTE = int(environment.number("AGENTDESK_REQUESTS_PER_MINUTE", 12_000))
# For each person, whichever token they use: how often `POST actions/preview/` answers. 0 refuses every preview.
PREVIEWS_PER_MINUTE = int(environment.number("AGENTDESK_PREVIEWS_PER_MINUTE", 60))
# The largest request body.
DATA_UPLOAD_MAX_MEMORY_SIZE = int(environment.number("AGENTDESK_MAX_BODY_MEGABYTES", 2.5) * 2**20)
# The largest upload, all its files together.
MAX_UPLOAD_BYTES = int(environment.number("AGENTDESK_MAX_UPLOAD_MEGABYTES", 200) * 2**20)

AUTH_USER_MODEL = "core.User"
AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.ModelBackend", "guardian.backends.ObjectPermissionBackend"]
ANONYMOUS_USER_NAME = None
LOGIN_URL = "/accounts/login/"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = LOGIN_URL
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]
PASSWORD_RESET_TIMEOUT = 24 * 3600
# Turn it off to allow single sign-on only.
PASSWORD_SIGN_IN = environment.flag("AGENTDESK_PASSWORD_SIGN_IN", True)
# Everyone who signs in with a password must add an authenticator app before they can do anything else.
REQUIRE_AUTHENTICATOR = environment.flag("AGENTDESK_REQUIRE_AUTHENTICATOR")
# Approving a high-stakes action in the browser needs a sign-in this recent. 0 turns it off.
REAUTHENTICATION_SECONDS = environment.number("AGENTDESK_REAUTHENTICATION_SECONDS", 0)

# The OpenID Connect provider's issuer URL, which turns single sign-on on.
OIDC_ISSUER = environment.text("AGENTDESK_OIDC_ISSUER")
# The client's id at the provider.
OIDC_CLIENT_ID = environment.text("AGENTDESK_OIDC_CLIENT_ID")
# The client's secret. A public client has none.
OIDC_CLIENT_SECRET = environment.text("AGENTDESK_OIDC_CLIENT_SECRET")
# What the sign-in button calls the provider.
OIDC_NAME = environment.text("AGENTDESK_OIDC_NAME", "single sign-on")
# Scopes to ask for, besides openid.
OIDC_SCOPES = environment.items("AGENTDESK_OIDC_SCOPES", "email,profile")
# The claim that names a new person. Without it, their email or subject does.
OIDC_USERNAME_CLAIM = environment.text("AGENTDESK_OIDC_USERNAME_CLAIM", "preferred_username")
# The claim that lists groups. A dotted path reaches inside a claim.
OIDC_GROUPS_CLAIM = environment.text("AGENTDESK_OIDC_GROUPS_CLAIM", "groups")
# Groups that follow the provider, each as NAME or THEIRS=OURS.
OIDC_GROUPS = _pairs("AGENTDESK_OIDC_GROUPS", environment.items("AGENTDESK_OIDC_GROUPS"))
# Claims that rules can read in `user.attributes`, each as NAME or CLAIM=ATTRIBUTE.
OIDC_ATTRIBUTES = _pairs("AGENTDESK_OIDC_ATTRIBUTES", environment.items("AGENTDESK_OIDC_ATTRIBUTES"))
# Only members of this group at the provider may sign in.
OIDC_REQUIRED_GROUP = environment.text("AGENTDESK_OIDC_REQUIRED_GROUP")
# Members of this group at the provider are admins, and others who sign in through it are not.
OIDC_ADMIN_GROUP = environment.text("AGENTDESK_OIDC_ADMIN_GROUP")
# The same, for auditors.
OIDC_AUDITOR_GROUP = environment.text("AGENTDESK_OIDC_AUDITOR_GROUP")
# On a first visit, take over the account that has the same verified email. Its password stops working.
OIDC_LINK_BY_EMAIL = environment.flag("AGENTDESK_OIDC_LINK_BY_EMAIL")

if OIDC_ISSUER and not OIDC_CLIENT_ID:
    raise ImproperlyConfigured("AGENTDESK_OIDC_ISSUER needs AGENTDESK_OIDC_CLIENT_ID.")
if not (PASSWORD_SIGN_IN or OIDC_ISSUER):
    raise ImproperlyConfigured("With AGENTDESK_PASSWORD_SIGN_IN off, nobody can sign in without AGENTDESK_OIDC_ISSUER.")

CSRF_FAILURE_VIEW = "agentdesk.accounts.ended_sessions.outdated_form"
MIDDLEWARE = [
    "agentdesk.stack.probes.ProbeMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "agentdesk.chat.embedded.door.middleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "agentdesk.accounts.ended_sessions.LoginRequiredMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "agentdesk.accounts.authenticators.EnrolmentMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "agentdesk.core.pages.PageMiddleware",
    "agentdesk.stack.observability.middleware.observe",
]
