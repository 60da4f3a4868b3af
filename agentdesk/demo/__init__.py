"""The sample store and the sample workspace."""
