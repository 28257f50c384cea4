"""The worker plugin."""
