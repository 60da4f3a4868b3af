"""The REST routes for actions."""
