"""What one viewer may see of an action, and in which words."""
