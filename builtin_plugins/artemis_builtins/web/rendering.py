"""Jinja templates, drawn in the reader's language."""

import secrets
from functools import partial
from pathlib import Path

from attrs import frozen
from jinja2 import ChoiceLoader, Environment, FileSystemLoader, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.requests import Request

from artemis_builtins.web import wording
from artemis_builtins.web.addresses import link, own_path
from artemis_builtins.web.pictures import block_picture, step_pictures
from artemis_builtins.web.roles import caller_of
from artemis_builtins.web.stored_files import SignedFiles, is_picture, is_text
from artemis_hookspecs import (
    Batch,
    Caller,
    CallerRole,
    HostAPI,
    Markdown,
    Messages,
    TaskFilter,
    UnavailableError,
    hooks,
)

TEMPLATES = Path(__file__).with_name("templates")


class Templates:
    def __init__(self, host: HostAPI) -> None:
        self._host = host
        self._messages = host.get(Messages)
        self.files = SignedFiles()
        # Static files are cached for good under an address that changes with each start.
        self._edition = secrets.token_hex(4)
        links = [entry.value for entry in host.collect(hooks.artemis_navigation)]
        links = [e for e in links if not e.needs_setting or host.settings.get(e.needs_setting)]
        self._menu = sorted(links, key=lambda entry: entry.order)
        self._environments = {
            language: self._environment(language) for language in self._messages.languages()
        }

    def page(self, request: Request) -> "RequestedPage":
        accepted = [request.cookies.get("artemis-language", ""), *_accepted_languages(request)]
        # English is the last resort; the server's own language says nothing about a visitor's.
        language = self._messages.choose([*accepted, "en"] if accepted[1:] else accepted)
        return RequestedPage(request, language, self._environments[language], self._edition)

    def problem(self, text: str, language: str) -> str:
        known = language in self._environments
        return self._messages.sentence(text, language, "problem") if known else text

    def _environment(self, language: str) -> Environment:
        environment = Environment(
            loader=ChoiceLoader([FunctionLoader(_read_by_path), FileSystemLoader(TEMPLATES)]),
            extensions=["jinja2.ext.i18n"],
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        environment.policies["ext.i18n.trimmed"] = True
        translations = self._messages.translations(language)
        environment.install_gettext_translations(translations, newstyle=True)  # type: ignore[attr-defined]
        environment.globals.update(
            label=partial(self._messages.label, language=language),
            # The empty text is the key of a catalog's header.
            translate=lambda text: text and translations.gettext(text),
            menu=self._menu,
            attended=self._host.tasks.attended,
            not_run=self._host.tasks.cut_off,
            resumable=self._resumable,
            language_is_free=lambda: self._host.settings.get("language") == "auto",
            runnable=self._host.tasks.modes,
            product_name=lambda: self._host.settings.get("web.title"),
            file_address=self.files.address,
            block_picture=block_picture,
            step_pictures=step_pictures,
        )
        environment.filters.update(
            wording.FILTERS,
            markdown=self._markdown,
            sentence=partial(self._messages.sentence, language=language),
            reason=partial(self._messages.reason, language=language),
        )
        environment.tests.update(picture=is_picture, text=is_text)
        return environment

    def _resumable(self, batch: Batch) -> bool:
        waiting = self._host.tasks.list(TaskFilter(batch_id=batch.id, status=["queued"]), limit=1)
        return all(task.mode in self._host.tasks.modes for task in waiting)

    def _markdown(self, text: str) -> Markup:
        try:
            return Markup(self._host.get(Markdown).html(text))
        except UnavailableError:
            return Markup('<p class="lines">{}</p>').format(escape(text))


@frozen
class RequestedPage:
    request: Request
    language: str
    _environment: Environment
    _edition: str

    @property
    def caller(self) -> Caller | None:
        return caller_of(self.request)

    def may(self, role: CallerRole) -> bool:
        return self.caller is not None and self.caller.may(role)

    def url(self, path: str, **query: object) -> str:
        return link(self.request, path, **query)

    def render(self, template: Path, **context: object) -> str:
        return self._environment.get_template(str(template)).render(
            page=self,
            url=self.url,
            static=lambda plugin, name: self.url(f"/static/{self._edition}/{plugin}/{name}"),
            here=own_path(self.request),
            **context,
        )


def _read_by_path(name: str) -> str | None:
    path = Path(name)
    return path.read_text(encoding="utf-8") if path.is_absolute() else None


def _accepted_languages(request: Request) -> list[str]:
    # Browsers list the most wanted first, so the weights add nothing.
    header = request.headers.get("accept-language", "")
    return [entry.partition(";")[0].strip() for entry in header.split(",") if entry]
