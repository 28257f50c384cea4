"""Each comparison, for the task's page and every report. It reads only stored evidence."""

from collections.abc import Callable, Iterator

from artemis_baseline.comparisons import Comparison, comparisons
from artemis_hookspecs import (
    BeforeAfter,
    Block,
    Evidence,
    Facts,
    HostAPI,
    Image,
    Label,
    Messages,
    Missing,
    Section,
    TaskRecord,
    Text,
)


def sections(host: HostAPI, task: TaskRecord, language: str) -> list[Section]:
    _ = host.get(Messages).translations(language).gettext
    blocks = [block for each in comparisons(task) for block in _blocks(each, _)]
    return [Section("baseline", _("Visual comparison"), blocks)] if blocks else []


def _blocks(comparison: Comparison, _: Callable[[str], str]) -> Iterator[Block]:
    data, arguments = comparison.call.data, comparison.call.arguments
    if not comparison.baseline:
        result = Label(_("Not compared"), "warning")
    elif data["matches"]:
        result = Label(_("Matches the baseline"), "good")
    else:
        result = Label(_("Differs from the baseline"), "bad")
    facts: dict[str, str | Label] = {_("Comparison"): result}
    if "changed" in data:
        counts = _("{changed:,} of {compared:,} ({allowed:,} allowed)")
        facts[_("Changed pixels")] = counts.format(
            allowed=arguments.get("allowed_pixels", 0), **data
        )
    elif comparison.baseline:
        facts[_("Picture size")] = "{}×{} → {}×{}".format(*data["baseline_size"], *data["size"])
    if tolerance := arguments.get("tolerance"):
        facts[_("Colour tolerance")] = f"{tolerance} / 255"
    if ignored := arguments.get("ignore"):
        facts[_("Ignored areas")] = "; ".join("{2}×{3} @ {0},{1}".format(*box) for box in ignored)

    heading = _("{name}, in step {step}").format(name=comparison.name, step=comparison.step)
    yield Text(heading, "heading")
    yield Facts(facts)
    yield BeforeAfter(
        _image(comparison.baseline, _("Baseline"))
        if comparison.baseline
        else Missing(_("There was no baseline yet.")),
        _image(comparison.actual, _("This run")),
    )
    if comparison.difference:
        yield _image(comparison.difference, _("Changed pixels are red, and ignored areas grey."))


def _image(file: Evidence, caption: str) -> Image:
    return Image(file.path, caption, file.id)
