"""The market plugin."""
