"""The pages that start tasks and change the host."""

from artemis_builtins.web.api.administration import SettingState, resource_state, setting_states
from artemis_builtins.web.api.starting import start_options
from artemis_builtins.web.rendering import TEMPLATES
from artemis_hookspecs import HostAPI, Page


class FormPages:
    def __init__(self, host: HostAPI) -> None:
        self._host = host

    def new_task(self, page: Page) -> str:
        return page.render(TEMPLATES / "new_task.html", options=start_options(self._host))

    def resources(self, page: Page) -> str:
        return page.render(TEMPLATES / "resources.html", state=resource_state(self._host))

    def settings(self, page: Page) -> str:
        groups: dict[str, list[SettingState]] = {"": []}
        for setting in setting_states(self._host):
            groups.setdefault(setting.key.rpartition(".")[0], []).append(setting)
        return page.render(
            TEMPLATES / "settings.html",
            groups=groups,
            packages=self._host.packages.list(),
        )
