"""The mcp_server plugin."""
