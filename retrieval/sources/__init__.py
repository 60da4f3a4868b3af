"""Sources that keep a collection current. Each kind lists its files, and `syncing` does the rest."""
