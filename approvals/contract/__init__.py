"""A tool's safety contract: its shape, the checks on loading it, and reading the state that it names."""
