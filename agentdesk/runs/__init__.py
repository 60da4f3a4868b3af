"""The step runner, its memory, and playbooks."""
