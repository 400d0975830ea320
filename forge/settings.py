"""Settings. Everything an operator changes comes from the environment; see docs/operations.md."""

import math
import os
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext

from forge.secret import stored_secret
from forge_engine.home import ensure_data_dir

django_stubs_ext.monkeypatch()

PACKAGE = Path(__file__).resolve().parent
ASSETS = PACKAGE / "_assets" if (PACKAGE / "_assets").is_dir() else PACKAGE.parent
DATA_DIR = ensure_data_dir()

DEBUG = os.environ.get("FORGE_DEBUG") == "1"
SECRET_KEY = os.environ.get("FORGE_SECRET_KEY") or stored_secret(DATA_DIR)

FORGE_URL = os.environ.get("FORGE_URL", "").rstrip("/")
_public = urlsplit(FORGE_URL)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *os.environ.get("FORGE_ALLOWED_HOSTS", "").split(",")]
if _public.hostname:
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
if _public.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = True
    # Programs on the operator's own network call these past the proxy, and send no cookie.
    SECURE_REDIRECT_EXEMPT = [r"^healthz", r"^api/", r"^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "django.forms",
    "django_htmx",
    "guardian",
    "ninja",
    "forge.web",
    "forge.jobs",
    "forge.accounts",
    "forge.projects",
    "guardrails",
    "experiments",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "forge.web.repeats.RepeatMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "forge.web.middleware.AppendSlashMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "forge.web.middleware.ConsoleMiddleware",
    "forge.web.middleware.SignInRequiredMiddleware",
    "forge.projects.context.remember_project",
]

ROOT_URLCONF = "forge.urls"
WSGI_APPLICATION = "forge.wsgi.application"
CSRF_FAILURE_VIEW = "forge.web.errors.csrf_failure"
FORM_RENDERER = "forge.web.forms.Renderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "forge.projects.context.navigation",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "forge.web.templatetags.console",
            ],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

_database: dict[str, Any]
if _url := os.environ.get("DATABASE_URL"):
    _database = dict(dj_database_url.parse(_url))
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "forge.sqlite3"}
if _database["ENGINE"].endswith("sqlite3"):
    # A deferred transaction that reads and then writes fails at once under another writer.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": (
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA journal_size_limit=67108864;"
            " PRAGMA secure_delete=ON"
        ),
    }
else:
    # Without these, a database host that has vanished holds a request or a worker for minutes to hours.
    _limits = {
        "connect_timeout": 10,
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        "tcp_user_timeout": 30_000,
    }
    _database["OPTIONS"] = _limits | _database.get("OPTIONS", {})
DATABASES = {"default": _database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = os.environ.get("REDIS_URL", "")
# Each queue takes jobs up to this turn. Workers empty them in order, so a short run overtakes a long one.
FORGE_QUEUES = {"forge": 4, "forge-long": 40, "forge-bulk": math.inf}
RQ_QUEUES = {name: {"URL": REDIS_URL, "SERIALIZER": "json"} for name in FORGE_QUEUES if REDIS_URL}

# Each kind of job names a module with `run(lease)` and, unless it is polled for, `give_up(lease, reason)`.
FORGE_JOBS = {
    "slice": "experiments.runs.jobs.slices",
    "report": "experiments.runs.jobs.reports",
    "import": "experiments.importing.jobs",
    "conflicts": "experiments.labelling.conflict_job",
    "train": "experiments.training.jobs",
    "test": "guardrails.testing.jobs",
    "evasion": "experiments.tuning.jobs.evasion",
    "draft-score": "experiments.tuning.jobs.draft_score",
}
# How long a silent worker keeps its job, and the pause after a first failed attempt.
FORGE_LEASE = timedelta(seconds=20)
FORGE_RETRY_PAUSE = timedelta(seconds=1)
# Functions that some worker calls about once a minute.
FORGE_HOUSEKEEPING = [
    "guardrails.alerts.watching.watch",
    "forge.jobs.queue.discard_stale",
    "forge.web.repeats.discard_old",
    "forge.accounts.credentials.discard_expired",
    "experiments.datasets.versions.discard_abandoned",
    "experiments.datasets.services.discard_unused",
    "experiments.labelling.sittings.save_abandoned",
    "guardrails.live.recording.retention.discard_expired",
    "experiments.importing.uploads.discard_abandoned",
    "forge.web.erasing.empty_the_log",
]
# How a Guardian learns of its datasets and experiments, which its own app does not import.
FORGE_GUARDIAN_HOOKS = "experiments.releases.guardian_hooks"
# Whether threads write live traces. Without them, nothing is written until `recorder.flush()`.
FORGE_LIVE_THREADS = True
# For how many seconds a server trusts what it has read about a Guardian key.
FORGE_LIVE_LEASE = 0.4
FORGE_OTLP = any(os.environ.get(f"OTEL_EXPORTER_OTLP_{kind}ENDPOINT") for kind in ("", "TRACES_"))
FORGE_OTLP_TEXT = os.environ.get("FORGE_OTLP_TEXT") == "1"

AUTHENTICATION_BACKENDS = [
    "django.contrib.auth.backends.ModelBackend",
    "guardian.backends.ObjectPermissionBackend",
]
ANONYMOUS_USER_NAME = None
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
FORGE_OIDC: dict[str, str] = {}
if _issuer := os.environ.get("FORGE_OIDC_ISSUER"):
    FORGE_OIDC = {
        "issuer": _issuer,
        "client_id": os.environ.get("FORGE_OIDC_CLIENT_ID", ""),
        "client_secret": os.environ.get("FORGE_OIDC_CLIENT_SECRET", ""),
        "name": os.environ.get("FORGE_OIDC_NAME") or urlsplit(_issuer).netloc,
    }
    if not FORGE_OIDC["client_id"]:
        raise ValueError("FORGE_OIDC_ISSUER needs FORGE_OIDC_CLIENT_ID.")
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "guardian-list"
SESSION_COOKIE_NAME = "forge_session"
CSRF_COOKIE_NAME = "forge_csrf"

# Room for an inline corpus of 32 MiB in base64, and for the fields of 500 rules.
DATA_UPLOAD_MAX_MEMORY_SIZE = 45 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 50_000

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("ko", "한국어")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LOCALE_PATHS = [PACKAGE / "locale"]
TIME_ZONE = os.environ.get("FORGE_TIME_ZONE", "UTC")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"discreet": {"()": "forge.logs.DiscreetFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "forge": {"level": "INFO"},
    },
}
