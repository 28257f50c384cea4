"""The package_console plugin."""
