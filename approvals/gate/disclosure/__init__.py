"""Text that would leave in a call's arguments: where its words came from, and who must agree before they go."""
