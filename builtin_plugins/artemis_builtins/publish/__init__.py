"""The publish plugin."""
