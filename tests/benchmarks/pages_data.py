"""Fills a demo's database with synthetic history, by copying one of its real waiting actions."""

_ACTIONS = """
    INSERT INTO approvals_action ({columns}) SELECT {values}
    FROM (SELECT * FROM approvals_action WHERE request_key = 'demo-inbox-0') original,
        generate_series(1, %(actions)s) n,
        LATERAL (SELECT n %% 50 = 0 AS waits, now() - (%(actions)s - n) * interval '5 minutes' AS at) made,
        LATERAL (SELECT 'ORD-' || 100000 + n %% 20000 AS record,
            100 + n::bigint * 7919 %% 199900 AS cents, 'Sample ' || initcap(translate(lpad((n %% 5000)::text, 4, '0'),
            '0123456789', 'abdeklmnor')) AS customer) about,
        LATERAL (SELECT to_char(cents / 100.0, 'FM$9,990.00') AS shown, arguments ->> 'order_id' AS old_record) worded
"""
_DIFFERENT = {
    "id": "md5(n::text)::uuid",
    "run_id": "md5('run' || n / 3)::uuid",
    "created_at": "at",
    "request_key": "''",
    "status": "CASE WHEN waits THEN 'awaiting_review' WHEN n %% 9 = 0 THEN 'stale' ELSE 'succeeded' END",
    "requester_id": "(%(people)s::bigint[])[1 + n %% 199]",
    "intent": "md5(n::text)",
    "records": "ARRAY[md5(record)]",
    "approved_at": "CASE WHEN NOT waits THEN at END",
    "remind_at": "NULL",
    "escalate_at": "NULL",
    "expires_at": "CASE WHEN waits THEN now() + interval '2 days' + n * interval '1 second' ELSE at END",
    "arguments": "arguments || jsonb_build_object('order_id', record, 'amount_cents', cents)",
    "summary": "replace(replace(summary::text, old_record, record), amount, shown)::jsonb",
    "state": "jsonb_set(state, '{order,customer}', to_jsonb(customer))",
    "amount": "shown",
    "amount_size": "cents / 100.0",
    "words": """replace(replace(replace(words, lower(old_record), lower(record)), amount, replace(shown, ',', '')),
        lower(state #>> '{order,customer}'), lower(customer))""",
    "next_read_at": "now() + interval '1 year'",
}
_VOTES = """
    INSERT INTO approvals_decision (action_id, user_id, is_confirmation, verdict, digest, comment, created_at)
    SELECT id, %(reviewer)s, false, 'approve', digest, '', created_at + random() * interval '2 hours'
    FROM approvals_action WHERE status IN ('succeeded', 'stale')
"""
_EVENTS = """
    WITH made AS (
        INSERT INTO core_auditevent (at, kind, actor_id, action_id, run_id, refs, payload_hash)
        SELECT created_at + place * interval '1 second', kind,
            CASE WHEN kind = 'action.voted' THEN %(reviewer)s WHEN place < 5 THEN requester_id END,
            CASE WHEN place > 3 THEN id END, run_id,
            ARRAY['user:' || requester_id, 'agent:' || agent_id] || CASE WHEN place > 3
                THEN ARRAY['tool:' || tool_id, 'record:' || records[1]] END || CASE WHEN place = 4 AND random() < 0.1
                THEN ARRAY['rule:' || %(rule)s] END, ''
        FROM approvals_action, unnest(%(kinds)s::text[]) WITH ORDINALITY kinds (kind, place)
        WHERE request_key = '' ORDER BY 1 RETURNING id, kind, action_id
    )
    INSERT INTO core_auditpayload (event_id, salt, text)
    SELECT made.id, '', CASE WHEN kind = 'action.proposed'
        THEN replace(%(proposed)s, %(order)s, arguments ->> 'order_id')
        ELSE '{"tool":"refund_order","verdict":"approve","is_confirmation":false,"status":201,"restricted":{}}' END
    FROM made LEFT JOIN approvals_action ON approvals_action.id = action_id AND kind = 'action.proposed'
"""
KINDS = ["run.started", "run.planned", "run.searched", "action.proposed", "action.claimed", "action.voted"]
KINDS += ["action.approved", "action.executing", "action.replied", "action.succeeded"]


def fill(actions):
    from django.db import connection

    from agentdesk.core.models import AuditPayload, User
    from approvals.models import Action, Rule

    people = User.objects.bulk_create(User(username=f"person{number}") for number in range(200))
    proposed = AuditPayload.objects.filter(event__kind="action.proposed").earliest("pk")
    values = {
        "actions": actions,
        "people": [person.pk for person in people],
        "reviewer": User.objects.get(username="reviewer").pk,
        "rule": Rule.objects.first().pk,
        "kinds": KINDS,
        "proposed": proposed.text,
        "order": proposed.data["arguments"]["order_id"],
    }
    columns = {field.column: f'"{field.column}"' for field in Action._meta.concrete_fields} | _DIFFERENT
    copies = _ACTIONS.format(columns=", ".join(f'"{name}"' for name in columns), values=", ".join(columns.values()))
    with connection.cursor() as cursor:
        for statement in (copies, _VOTES, _EVENTS):
            cursor.execute(statement, values)
        cursor.execute("VACUUM ANALYZE")


LINED_UP = "Sample request, to be approved by the benchmark"


def line_up(count):
    """Puts real requests at the top of the inbox. Each needs two approvals, so one leaves the others as they were."""
    from datetime import timedelta

    from django.contrib.auth.models import Group
    from django.db.models import F

    from agentdesk.core.models import User
    from approvals import gate
    from approvals.actions import decisions
    from approvals.execution import lookout
    from approvals.gate.proposals import Proposal
    from approvals.models import Action

    waiting = Action.objects.filter(status="awaiting_review")
    for action in waiting.filter(request_text=LINED_UP):
        decisions.cancel(action_id=action.pk, user=action.requester)
    model = Action.objects.get(request_key="demo-inbox-1")
    people = list(User.objects.filter(username__startswith="person"))
    Group.objects.get(name="support").user_set.add(*people)
    for n in range(count):
        arguments = {**model.arguments, "amount_cents": 50_001 + n}
        asked = {"agent": model.agent, "tool": model.tool, "channel": "api", "request_text": LINED_UP}
        action = gate.propose(Proposal(requester=people[n % len(people)], arguments=arguments, **asked))
        assert action.status == "awaiting_review", action.reasons
    waiting.filter(request_text=LINED_UP).update(expires_at=F("created_at") + timedelta(days=1))
    # As in an installation at rest, whose sweeps have caught up with the last change to the workspace.
    waiting.exclude(request_text=LINED_UP).update(outlook_basis=lookout.refresh(action).outlook_basis)
