"""The planner that needs no model. It knows nothing of any particular tool."""
