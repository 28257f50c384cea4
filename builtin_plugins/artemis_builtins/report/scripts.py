"""A case's script as text."""

import sys

import yaml

from artemis_hookspecs import Case, to_plain


def script_and_prompt(case: Case) -> tuple[str, str]:
    if _prompt_is_script(case):
        return case.prompt, ""
    return "\n".join(f"- {_in_one_line(step)}" for step in case.steps), case.prompt


def _prompt_is_script(case: Case) -> bool:
    """A sheet has its script in the prompt's cell; a case file may have a prompt beside it."""
    try:
        written = yaml.compose(case.prompt, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return False
    if isinstance(written, yaml.MappingNode):
        written = next((value for key, value in written.value if key.value == "steps"), None)
    steps = written.value if isinstance(written, yaml.SequenceNode) else []
    return sum(isinstance(step, yaml.MappingNode) for step in steps) == len(case.steps)


def _in_one_line(step: object) -> str:
    return yaml.safe_dump(
        to_plain(step),
        default_flow_style=True,
        allow_unicode=True,
        sort_keys=False,
        width=sys.maxsize,
    ).strip()
