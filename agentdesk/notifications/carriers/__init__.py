"""One small module for each way out. Each has `send(payload)`, which raises `Undelivered`."""
