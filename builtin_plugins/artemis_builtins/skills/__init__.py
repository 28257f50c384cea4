"""The skills plugin."""
