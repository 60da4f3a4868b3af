"""Work out what the runs and summaries that are already stored were made from."""

import json
import re
from collections import defaultdict
from typing import Any

from django.db import migrations, models

References = set[tuple[str, Any]]


def fetched(step: Any, steps: dict[int, Any], run: Any) -> References:
    if step.kind == "call" and step.action:
        lines = [step.action.summary, *step.action.reasons]
        quoted = any(line.get("redacted") and line["text"].rstrip(".") in step.detail for line in lines)
        parts = ["results"] * (step.action.result is not None) + ["states"] * quoted
        return {(part, str(step.action_id)) for part in parts}
    if step.kind == "call" and step.status == "done" and not step.written.get("for_each"):
        written_as = step if step.index is None else steps[step.parent_id]
        call = [step.filled["tool"], step.filled["arguments"], "playbook" if written_as.parent_id else run.channel]
        return {("reads", json.dumps(call, sort_keys=True, separators=(",", ":"), ensure_ascii=False))}
    return {("passages", pk) for pk in (step.passage_ids[:1] if step.kind == "read" else step.passage_ids)}


def recalls(step: Any, typed: str) -> bool:
    """Whether the guided planner may have taken one of its values from an earlier read."""
    given = {**step.written.get("arguments", {}), **step.written.get("inputs", {})}
    return step.parent_id is None and any(
        isinstance(each, str) and each.casefold() not in typed for each in given.values()
    )


def stored(references: References) -> dict[str, list[Any]]:
    basis = defaultdict(list)
    for part, value in sorted(references):
        basis[part].append(value)
    return basis


def mark(action: Any, basis: dict[str, list[Any]]) -> None:
    """An argument that a model worded may hold anything that the model was given."""
    for name, origin in action.origins.items():
        if origin["source"] in ("document", "none") and " " in str(action.arguments.get(name, "")).strip():
            quoted = [int(pk) for pk in re.findall(r"/(\d+)/?#cited$", origin["link"])]
            origin["carries"] = {"basis": basis, "quotes": {"passages": quoted}}
    action.save(update_fields=["origins"])


def trace(apps: Any, schema_editor: Any) -> None:
    Conversation, Run, Step = (apps.get_model("chat", name) for name in ("Conversation", "Run", "Step"))
    calls = apps.get_model("planning", "ModelCall").objects
    for conversation in Conversation.objects.iterator():
        runs = list(Run.objects.filter(conversation=conversation).order_by("created_at"))
        modelled = set(
            calls.filter(run_id__in=[run.pk for run in runs], purpose="plan").values_list("run_id", flat=True)
        )
        steps = Step.objects.filter(run__conversation=conversation).select_related("action").in_bulk()
        by_run = defaultdict(list)
        for step in steps.values():
            by_run[step.run_id].append(step)
        earlier, typed = References(), ""
        summarised = {("passages", pk) for pk in conversation.memory_passage_ids}
        for run in runs:
            own = {reference for step in by_run[run.pk] for reference in fetched(step, steps, run)}
            typed += f" {run.text.casefold()}"
            if run.pk in modelled:
                run.basis = stored(earlier | own)
                for step in by_run[run.pk]:
                    if step.action:
                        mark(step.action, stored((earlier | own) - fetched(step, steps, run)))
            elif any(recalls(step, typed) for step in by_run[run.pk]):
                run.basis = stored({reference for reference in earlier if reference[0] != "passages"})
            earlier |= own
            if conversation.memory_until and run.created_at <= conversation.memory_until:
                summarised |= own
        Run.objects.bulk_update([run for run in runs if run.basis], ["basis"])
        if summarised:
            Conversation.objects.filter(pk=conversation.pk).update(memory_basis=stored(summarised))


class Migration(migrations.Migration):
    dependencies = [("chat", "0002_outside_agent"), ("planning", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="memory_basis",
            field=models.JSONField(default=dict, help_text="What the summary was made from, as a stored Basis."),
        ),
        migrations.AddField(
            model_name="run",
            name="basis",
            field=models.JSONField(default=dict, help_text="All that its planner was given, as a stored Basis."),
        ),
        migrations.RunPython(trace, migrations.RunPython.noop),
    ]
