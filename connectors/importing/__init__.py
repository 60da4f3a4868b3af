"""Making tools from what a target says that it offers."""
