"""Policy cases: calls with given state, and what the gate should say to them."""
