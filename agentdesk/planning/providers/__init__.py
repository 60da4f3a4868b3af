"""Language models. They are asked for text or calls, and run nothing."""
