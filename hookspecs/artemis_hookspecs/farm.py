"""Running a task in one home and keeping its record in another."""

__all__: list[str] = []
