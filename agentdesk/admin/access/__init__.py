"""The access review: who can do what, through which agent, and why."""
