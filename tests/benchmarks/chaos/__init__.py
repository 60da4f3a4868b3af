"""Actions under faults, judged by the targets' own ledgers. Run it with `make chaos`."""
