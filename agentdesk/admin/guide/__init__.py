"""From an operation of a connected system to a governed tool, in steps that need no code. They also edit it later."""
