"""Django itself: apps, templates, static files and the API."""

from pathlib import Path

import django_stubs_ext

django_stubs_ext.monkeypatch()

_package = Path(__file__).resolve().parent.parent
# A wheel carries templates and static files inside the package; a checkout has them beside it.
_assets = _package if (_package / "templates").is_dir() else _package.parent

INSTALLED_APPS = [
    "agentdesk",
    "agentdesk.accounts",
    "agentdesk.admin",
    "agentdesk.chat",
    "agentdesk.demo",
    "agentdesk.evaluation",
    "agentdesk.notifications",
    "agentdesk.planning",
    "agentdesk.slack",
    "agentdesk.stack",
    "agentdesk.traces",
    "agentdesk.workspace",
    "approvals.autonomy",
    "approvals.console",
    "approvals",
    "retrieval",
    "connectors",
    "agentdesk.core",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "drf_spectacular",
    "guardian",
    "rest_framework",
]

ROOT_URLCONF = "agentdesk.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["agentdesk.core.templatetags.ui", "django.templatetags.static"],
            "libraries": {"navigation": "agentdesk.navigation"},
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
# What the pages of lower packages show of higher ones, by the name of the place that they leave for it.
PAGE_PARTS = {
    "navigation": ["navigation/places.html"],
    "top bar": ["notifications/nav.html"],
    "account": ["demo/switcher.html", "navigation/admin_link.html", "accounts/nav.html"],
    "sign-in": ["demo/switcher.html"],
    "action background": ["chat/background_for_review.html"],
    "action plan": ["chat/plan_for_review.html"],
    "action marks": ["autonomy/action_marks.html"],
    "impact": ["admin/impact/live.html"],
    "action links": ["autonomy/action_links.html", "workspace/save_as_case.html"],
}
FORM_RENDERER = "agentdesk.core.forms.Renderer"

STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["agentdesk.core.api.authentication.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["agentdesk.core.api.authentication.HasScope"],
    "DEFAULT_PARSER_CLASSES": ["agentdesk.core.api.parsing.StorableJsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_PAGINATION_CLASS": "agentdesk.core.api.paging.Paging",
    "EXCEPTION_HANDLER": "agentdesk.core.api.problems.handle",
    "URL_FORMAT_OVERRIDE": None,
    "DEFAULT_METADATA_CLASS": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "agentdesk",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "ENUM_NAME_OVERRIDES": {"ActionReplyStatusEnum": "approvals.models.Status.values"},
}
