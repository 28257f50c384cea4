"""The JSON API: one module for each area, each with a function `operations`."""
