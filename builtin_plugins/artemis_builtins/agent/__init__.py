"""The agent plugin."""
