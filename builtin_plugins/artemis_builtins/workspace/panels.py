"""Draws the enabled packages' panels onto a task's page."""

from collections.abc import Sequence
from pathlib import Path

from attrs import frozen

from artemis_builtins.workspace.kinds import FORM
from artemis_builtins.workspace.reviews import Reviews
from artemis_builtins.workspace.sections import section_id
from artemis_hookspecs import (
    Block,
    Contribution,
    HostAPI,
    Missing,
    Panel,
    PanelKind,
    PluginError,
    Review,
    TaskView,
    TaskViewPart,
    hooks,
)

_TEMPLATES = Path(__file__).with_name("templates")


@frozen
class DrawnPanel:
    id: str
    declaration: Panel
    heading: str
    blocks: Sequence[Block]
    review: Review | None


def task_view_parts(host: HostAPI, view: TaskView) -> list[TaskViewPart]:
    kinds = {kind.value.name: kind for kind in host.collect(hooks.artemis_panel_kinds)}
    reviews = Reviews(host)
    # The keys lead to the first panels and choices, so a review with choices comes first.
    shown_reviews = sorted(reviews.read(view.task.id), key=_has_no_choice)
    panels = [
        DrawnPanel(
            f"panel-{extension.plugin_id}-{panel.id}",
            panel,
            *_content(host, view, panel, kinds.get(panel.kind)),
            extension if panel.kind == FORM else None,
        )
        for extension in shown_reviews
        for panel in extension.workspace.panels
    ]
    if not panels:
        return []

    def render(name: str, side: str = "") -> str:
        shown = [panel for panel in panels if panel.declaration.side == side]
        return view.page.render(
            _TEMPLATES / name,
            view=view,
            side=side,
            panels=shown,
            field_kinds=reviews.field_kinds,
            editable=reviews.editable(view.task),
        )

    in_forms = tuple(section_id(panel.review) for panel in panels if panel.review)
    return [
        TaskViewPart("head", render("head.html"), replaces=in_forms),
        TaskViewPart("left_tools", render("toggles.html", "left")),
        TaskViewPart("right_tools", render("toggles.html", "right")),
        TaskViewPart("left", render("panels.html", "left")),
        TaskViewPart("right", render("panels.html", "right")),
    ]


def _has_no_choice(review: Review) -> bool:
    return not any(field.options for field in review.workspace.fields)


def _content(
    host: HostAPI, view: TaskView, panel: Panel, kind: Contribution[PanelKind] | None
) -> tuple[str, Sequence[Block]]:
    if kind is None:
        return panel.title, [Missing(f"no loaded extension provides the panel kind '{panel.kind}'")]
    task = view.task
    if kind.value.reads_steps and len(task.steps) < task.step_count:
        task = host.tasks.get(task.id)
    try:
        return kind.value.heading(panel, task), kind.value.blocks(host, task, view.page.language)
    except Exception as error:  # One panel's fault must not take the review form with it.
        return panel.title, [Missing(str(PluginError(kind.plugin, repr(error))))]
