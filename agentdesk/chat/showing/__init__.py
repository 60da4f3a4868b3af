"""Conversations as one person may see them. Pages, the API and the planner's memory all go through here."""
