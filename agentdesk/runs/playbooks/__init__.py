"""Starting playbooks: by a person, a planner, a schedule or a webhook."""
