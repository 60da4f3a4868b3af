"""Logs, metrics and traces. None of them carries what people wrote or what tools returned."""
