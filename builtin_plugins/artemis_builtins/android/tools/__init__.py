"""The tools of the `android` package, by subject."""
