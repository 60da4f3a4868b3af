"""`agentdesk` with one safeguard switched off, to show that the judge can fail. The product has no such switch."""

import sys
from importlib import import_module

import django

from agentdesk import cli

SAFEGUARDS = {
    "re-check": ("approvals.gate.digests", "changed", lambda *_: []),
    "no-blind-resend": ("connectors.calls", "honours_key", lambda *_: True),
    "read-back": ("approvals.execution.settling", "_is_applied", lambda *_, **__: True),
    "quorum": ("approvals.policy.reviewers", "shortfall", lambda *_: []),
    "sweeper": ("approvals.execution.waking", "sweep", lambda: None),
}

if __name__ == "__main__":
    module, name, replacement = SAFEGUARDS[sys.argv.pop(1)]
    setup = django.setup

    def setup_and_sabotage(*args, **kwargs):
        setup(*args, **kwargs)
        setattr(import_module(module), name, replacement)

    django.setup = setup_and_sabotage
    cli.main()
