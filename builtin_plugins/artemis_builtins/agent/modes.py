"""The names under which this plugin runs tasks and keeps things with them."""

MODES = ("flash", "pro", "explore")
NAMESPACE = "agent"
