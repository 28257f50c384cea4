"""The farm plugin."""
