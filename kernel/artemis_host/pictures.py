"""Chooses the pair of pictures that stands for a step. Both always show the same target."""

from artemis_hookspecs import Call, Evidence, Source


class StepPictures:
    def __init__(self) -> None:
        self._latest: dict[Source, Evidence] = {}
        self.start_step()

    def start_step(self) -> None:
        self._earlier = dict(self._latest)
        self._acted = False
        self.before: Evidence | None = None
        self.after: Evidence | None = None

    def forget(self) -> None:
        """After a pause, earlier pictures no longer show what a step started from."""
        self._latest.clear()
        self._earlier.clear()

    def see(self, call: Call) -> None:
        images = [each for each in call.evidence if each.kind == "image"]
        befores = [image for image in images if image.role == "before"]
        afters = [image for image in images if image.role != "before"]
        if call.effect == "write" and call.outcome != "not_executed":
            if not self._acted:
                # What this step observed ahead of its action is a true picture of "before".
                observed = (
                    self.after if self.after and call.source.covers(self.after.source) else None
                )
                self.before = befores[0] if befores else observed
            self._acted, self.after = True, None
            self._latest.clear()
        elif befores and not self._acted:
            self.before, self.after = befores[0], None
        for image in afters:
            self._latest[image.source] = image
            if not self._acted and not befores:
                self.before = self._earlier.get(image.source)
            if self.before is None or self.before.source == image.source:
                self.after = image
