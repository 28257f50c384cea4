"""The importing plugin."""
