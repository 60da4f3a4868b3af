import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from agentdesk.stack.observability.spans import WithoutContent
from tests.planning.conftest import ask, chat, configure, model, modelled, store  # noqa: F401
from tests.support.scripted_model import calls, fails, says


@pytest.fixture
def exported(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(WithoutContent(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)

    def spans():
        provider.force_flush()
        return exporter.get_finished_spans()

    yield spans
    provider.shutdown()


def test_model_and_tool_calls_are_spans_without_content(ask, modelled, exported):  # noqa: F811
    modelled.script(calls("get_order", order_id="ORD-1"), says("It reached Dulcinea."))
    assert "Dulcinea" in ask("Has ORD-1 reached Dulcinea?").answer
    first, tool, second = exported()
    assert [span.name.split()[0] for span in (first, tool, second)] == ["chat", "execute_tool", "chat"]
    assert (tool.attributes["gen_ai.tool.name"], first.attributes["gen_ai.usage.input_tokens"]) == ("get_order", 100)
    everything = "".join(span.to_json() for span in exported())
    assert [word for word in ("ORD-1", "Dulcinea", "total_cents") if word in everything] == []


def test_a_providers_error_is_not_quoted(ask, modelled, exported):  # noqa: F811
    modelled.respond = lambda heard: fails(400, "We cannot discuss Dulcinea.")
    ask("Who is Dulcinea?")
    assert not exported()[0].status.is_ok
    assert "Dulcinea" not in "".join(span.to_json() for span in exported())
