"""Long histories, made quickly by copying actions that went through the real gate."""

import uuid

from approvals.models import Action, Decision, GatePass


def repeat(action, times, **fields):
    """Add copies of an action with its first pass and its votes."""
    row = Action.objects.values().get(pk=action.pk)
    copies = Action.objects.bulk_create(
        Action(**{**row, "id": uuid.uuid4(), "request_key": "", **fields}) for _ in range(times)
    )
    for model, rows in ((GatePass, action.passes.filter(is_recheck=False)), (Decision, action.decisions.all())):
        originals = list(rows.values())
        model.objects.bulk_create(
            model(**{**each, "id": None, "action_id": copy.pk}) for copy in copies for each in originals
        )
