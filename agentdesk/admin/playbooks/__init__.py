"""A playbook as cards, and its trial run. The stored form stays YAML."""
