"""The one runner of every plan. Start reading at `loop`."""
