import pytest
from django.core.management import call_command

from retrieval.models import Source
from retrieval.sources.scheduling import request_sync
from tests.connectors.peers import Peer

WORKSPACE = """
collections:
  - name: tickets
    read_by: [support]
    sources:
      - {name: solved, kind: records, user: requester, agent: desk, tool: list_tickets, records: result.items,
         title: "Ticket {{ record.id }}", text: "{{ record.subject }}"}
connectors: [{name: helpdesk, kind: http, base_url: "URL"}]
tools:
  - {name: list_tickets, connector: helpdesk, description: List tickets., risk: read, used_by: [support],
     call: {method: GET, path: /tickets}}
agents: [{name: desk, tools: [list_tickets], collections: [tickets], used_by: [support]}]
"""


@pytest.fixture
def helpdesk(requester, tmp_path, drain):
    with Peer() as peer:
        tickets = [{"id": "T-101", "subject": "The <b> printer jams"}, {"id": "T-102", "subject": "Lost badge"}]
        peer.always(200, {"items": tickets}, {"Content-Type": "application/json"})
        (path := tmp_path / "workspace.yaml").write_text(WORKSPACE.replace("URL", peer.url))
        call_command("apply", str(path))
        drain()
        yield peer


def test_records_are_read_through_the_gate_as_the_named_user(helpdesk, requester, find, drain):
    hit = find("printer jams", requester).hits[0]
    assert (hit.document, hit.title, hit.text) == ("solved/T-101", "Ticket T-101", "The <b> printer jams")

    requester.groups.clear()
    request_sync(Source.objects.get())
    drain()
    assert Source.objects.get().problem.startswith("Reading list_tickets as requester ended as denied.")
    assert (len(helpdesk.received), len(find("printer jams").hits)) == (1, 2)


def test_a_token_bound_to_an_agent_searches_only_its_collections(helpdesk, requester, refunds, api):
    def found(client, **body):
        reply = client.post("/api/v1/search/", {"query": "refund or printer", **body})
        return {hit["collection"] for hit in reply.json()["results"]} if reply.status_code == 200 else reply.status_code

    bound = api(requester, agent_id=Source.objects.get().collection.agents.get().pk)
    assert found(api(requester)) == {"tickets", "policies"}
    assert (found(bound), found(bound, collections=["policies"])) == ({"tickets"}, 404)
