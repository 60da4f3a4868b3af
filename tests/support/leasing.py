from django.db.models.functions import Now

from agentdesk.core import leases


def let_leases_lapse(model):
    leases.on(model).update(until=Now())


def lease_until(row, until):
    """As if a worker had taken it. None takes its lease away."""
    leases.revoke(row)
    if until:
        leases.take(type(row).objects.filter(pk=row.pk), 0)
        leases.on(type(row)).filter(key=row.pk).update(until=until)
