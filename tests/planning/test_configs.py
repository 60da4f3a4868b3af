import pytest

from agentdesk.core.errors import InvalidInput, Refusal
from agentdesk.core.models import AuditPayload
from agentdesk.planning.models import ModelConfig
from agentdesk.planning.providers import configs
from agentdesk.planning.providers.specs import from_shorthand
from agentdesk.workspace.applying import apply_data

pytestmark = pytest.mark.django_db

MAIN = {"name": "main", "provider": "openai", "model": "m", "base_url": "http://127.0.0.1:1/v1", "api_key": "k-secret"}


def apply(*entries, **options):
    return apply_data({"models": list(entries)}, **options)


def test_a_key_is_kept_encrypted_and_survives_other_changes():
    apply(MAIN)
    apply({"name": "main", "timeout_seconds": 5})

    row = ModelConfig.objects.get()
    assert configs.load(row).api_key.get_secret_value() == "k-secret"
    assert configs.describe(row)["api_key"] == {"stored": True}
    assert "k-secret" not in f"{ModelConfig.objects.values()[0]}{list(AuditPayload.objects.values())}"


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"api_key": {"env": "ANYTHING"}}, "environment variable"),
        ({"base_url": "http://localhost:3/v1"}, "enter the key again"),
        ({"base_url": "http://127.0.0.1:2/v1", "api_key": "new"}, "internal address"),
    ],
)
def test_a_browser_cannot_do_what_only_the_operator_may(settings, change, told):
    settings.OUTBOUND_ALLOW = ["localhost:3"]
    apply(MAIN)
    apply({"name": "main", "model": "another"}, from_web=True)

    with pytest.raises(Refusal, match=told):
        apply({"name": "main", **change}, from_web=True)
    assert not ModelConfig.objects.get().from_web


@pytest.mark.parametrize(
    ("entries", "told"),
    [
        ([{"name": "a", "provider": "openai-compatible", "model": "m"}], "base_url"),
        ([{"name": "a", "provider": "anthropic", "model": "m"}], "api_key"),
        ([{**MAIN, "fallback": "nobody"}], "nobody"),
        ([{**MAIN, "fallback": "b"}, {**MAIN, "name": "b", "fallback": "main"}], "circle"),
    ],
)
def test_a_model_that_could_not_work_is_refused(entries, told):
    with pytest.raises(Refusal, match=told):
        apply(*entries)
    assert not ModelConfig.objects.exists()


def test_the_shorthand_makes_an_entry():
    apply(from_shorthand("ollama:qwen3:8b@http://127.0.0.1:1/v1"))

    spec = configs.load(ModelConfig.objects.get())
    assert (spec.provider, spec.model, spec.base_url) == ("openai-compatible", "qwen3:8b", "http://127.0.0.1:1/v1")
    assert from_shorthand("anthropic:m")["api_key"] == {"env": "ANTHROPIC_API_KEY"}
    with pytest.raises(InvalidInput, match="PROVIDER:MODEL"):
        from_shorthand("qwen3")
