"""The access plugin."""
