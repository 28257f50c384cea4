"""Users' Markdown as safe HTML."""

from artemis_hookspecs import HostAPI, Markdown, Service, hookimpl


@hookimpl
def artemis_services() -> list[Service]:
    def build(_host: HostAPI) -> Markdown:
        from artemis_builtins.markdown.renderer import SafeMarkdown

        return SafeMarkdown()

    return [Service(Markdown, build)]
