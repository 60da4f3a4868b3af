"""Stop ends a model call, and no one person holds all of a planning worker's threads."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from agentdesk.chat import conversations, messages
from agentdesk.chat.models import Run
from agentdesk.core.models import Lease
from agentdesk.planning.models import ModelCall
from agentdesk.planning.providers import configs
from agentdesk.planning.providers.specs import ModelSpec
from agentdesk.runs import control, runner
from tests.support.scripted_model import ScriptedModel, calls, says
from tests.support.stack import wait_for

pytestmark = pytest.mark.django_db(transaction=True)

FIRST_WORDS = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "scripted"} | {
    "choices": [{"index": 0, "delta": {"role": "assistant", "content": "Let me"}}]
}


@transaction.atomic
def use_model(desk, entry):
    configs.save(spec=ModelSpec.model_validate(entry), from_web=False)
    desk.agent.model_name = entry["name"]
    desk.agent.save()


def send(desk, user, text):
    conversation = conversations.start(user=user, agent=desk.agent, channel="chat")
    return messages.send(conversation=conversation, text=text, channel="chat").run


def advance(run):
    try:
        runner.advance(run.pk)
    finally:
        connection.close()


def status(run):
    return Run.objects.get(pk=run.pk).status


@pytest.mark.parametrize(
    ("provider", "streams", "begins"),
    [
        ("openai-compatible", True, False),
        ("openai-compatible", True, True),
        ("openai-compatible", False, False),
        pytest.param("anthropic", True, False, marks=pytest.mark.integration),
        pytest.param("google", True, False, marks=pytest.mark.integration),
    ],
)
def test_stop_hangs_up_on_the_model_and_frees_the_thread(desk, drain, provider, streams, begins):
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as worker:
        server.settimeout(120)
        address = f"http://127.0.0.1:{server.getsockname()[1]}"
        entry = {"name": "main", "provider": provider, "model": "scripted", "base_url": address}
        use_model(desk, {**entry, "timeout_seconds": 600, "profile": {"stream": streams}})
        run = send(desk, desk.requester, "Hello")
        job = worker.submit(advance, run)
        with server.accept()[0] as call:
            call.settimeout(120)
            call.recv(1)
            if begins:
                call.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
                call.sendall(f"data: {json.dumps(FIRST_WORDS)}\n\n".encode())
                wait_for(lambda: Run.objects.get(pk=run.pk).draft)
            control.stop(run=run)
            while call.recv(65536):
                pass
            job.result(120)
    assert (Run.objects.get().status, Lease.objects.count()) == ("cancelled", 0)
    assert [(call.error, call.input_tokens > 0) for call in ModelCall.objects.all()] == [("was stopped", True)]


def test_one_persons_messages_leave_threads_for_others_and_all_are_answered(desk, drain, make_user, settings):
    settings.WORKER_THREADS = {**settings.WORKER_THREADS, "planning": 6}
    other, go_on = make_user("other", "support"), threading.Event()
    with ScriptedModel() as model, ThreadPoolExecutor(6) as worker:
        model.respond = lambda heard: (heard.message == "Quick" or go_on.wait(120)) and says("Done.")
        use_model(desk, model.entry())
        flood = [send(desk, desk.requester, "Slow") for _ in range(8)]
        drain.lose()
        try:
            for run in flood:
                worker.submit(advance, run)
            worker.submit(advance, quick := send(desk, other, "Quick")).result(60)
            assert (status(quick), {status(run) for run in flood}) == ("finished", {"running"})
        finally:
            go_on.set()
        worker.shutdown()
        drain()  # No sweeper runs here: each thread that came free woke the next in line.
    assert {status(run) for run in flood} == {"finished"}


def test_a_models_costly_compute_fails_its_step_and_the_run_goes_on(desk, drain):
    with ScriptedModel() as model:
        use_model(desk, model.entry())
        model.script(calls("compute", value="size(lists.range(2000000000))"), says("That was too much."))
        run = send(desk, desk.requester, "Count a lot")
        drain()
    assert status(run) == "finished"
    assert "512 MB of memory" in model.heard[-1].results[0]
