"""The history plugin."""
