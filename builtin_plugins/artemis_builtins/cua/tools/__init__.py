"""The tools of the `cua-driver` package. `plugin.json` declares their arguments."""
