"""Stages, incidents, promotion and backtests."""
