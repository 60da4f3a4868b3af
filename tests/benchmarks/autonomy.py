"""How often promotion misleads on known error rates, and how long a backtest of a long history takes.

python -m tests.benchmarks.autonomy
"""

import argparse
import json
import random
import statistics
import time

import psycopg

from tests.approvals.autonomy.simulation import first_recommended, share_of_runs_misled, wilson_is_under
from tests.support.stack import Stack

# Copies the demo's refunds that went through the real gate, each with another amount.
COPY = """
    CREATE TEMP TABLE copies AS
    SELECT gen_random_uuid() AS new_id, action.id AS old_id, n FROM generate_series(1, %(count)s) n,
        (SELECT id FROM approvals_action WHERE tool_name = 'refund_order' ORDER BY created_at LIMIT 1) action;
    INSERT INTO approvals_action SELECT copy.* FROM copies JOIN approvals_action original ON original.id = old_id,
        jsonb_populate_record(original, jsonb_build_object(
            'id', new_id, 'request_key', '', 'status', CASE WHEN n %% 20 = 0 THEN 'rejected' ELSE 'succeeded' END,
            'remind_at', null, 'escalate_at', null, 'records', '{}')) copy;
    INSERT INTO approvals_gatepass
        (action_id, created_at, is_recheck, effect, reasons, rule_versions, matched, shadow_effect, context, floors)
    SELECT new_id, created_at, false, effect, reasons, rule_versions, matched, shadow_effect,
        jsonb_set(context, '{args,amount_cents}', to_jsonb(1 + n %% 9973 * 7)), floors
    FROM copies JOIN approvals_gatepass ON action_id = old_id;
    ANALYZE
"""
START = """
from approvals.autonomy.backtests import start
from approvals.policy.specs import RuleSpec
rule = RuleSpec(name="small", tool="refund_order", when="args.amount_cents <= 5000", effect="confirm")
start(changes={"small": rule}, actor=None)
"""


def simulate(runs):
    print(f"Tolerance 5%, 20 slices, 10 decisions a day each, looked at daily for a year, {runs} runs.")
    for rate in (0.0501, 0.06, 0.10):
        ours, plain = (
            share_of_runs_misled(rate, runs=runs, days=365, **bound) for bound in ({}, {"is_under": wilson_is_under})
        )
        print(
            f"Every slice at {rate:.2%}: one is recommended in {ours:.1%} of runs; by a plain 95% bound, {plain:.1%}."
        )
    rng = random.Random(1)
    for rate in (0, 0.005, 0.01, 0.02):
        found = [first_recommended(rate, rng, days=3650, per_day=10) for _ in range(runs)]
        print(f"A slice at {rate:.1%} is found after {statistics.median(found):.0f} decisions (median).")


def backtest(count):
    with Stack(demo=True) as stack, psycopg.connect(stack.services["database_url"], autocommit=True) as database:
        psycopg.ClientCursor(database).execute(COPY, {"count": count})
        stack.python(START)
        progress, outcome = set(), None
        while outcome is None:
            time.sleep(0.1)
            query = "SELECT done, outcome, extract(epoch FROM now() - created_at) FROM autonomy_backtest"
            done, outcome, seconds = database.execute(query).fetchone()
            progress.add(done)
    print(f"{done} actions in {seconds:.1f} s, with {len(progress)} steps of progress.")
    print(json.dumps({"changed": outcome["changed"], "let through": outcome["let_through"]["count"]}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500, help="Of the simulation; 0 skips it.")
    parser.add_argument("--actions", type=int, default=100_000, help="In the backtest; 0 skips it.")
    options = parser.parse_args()
    if options.runs:
        simulate(options.runs)
    if options.actions:
        backtest(options.actions)
