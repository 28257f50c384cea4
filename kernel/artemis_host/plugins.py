"""Loads extensions and calls their hooks, so that every failure names its plugin."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

import pluggy
from importlib_metadata import EntryPoint, entry_points

from artemis_hookspecs import (
    Contribution,
    InputError,
    PluginError,
    StoreError,
    UnavailableError,
    hooks,
)
from artemis_host.spelling import suggest

T = TypeVar("T")
P = ParamSpec("P")

ENTRY_POINT_GROUP = "artemis_host"


class Plugins:
    def __init__(
        self,
        *,
        only: Iterable[str] | None = None,
        disable: Iterable[str] = (),
        extra: Iterable[object] = (),
    ) -> None:
        if isinstance(only, str) or isinstance(disable, str):
            raise InputError("`only` and `disable` take a list of names, such as ['market']")
        self._manager = pluggy.PluginManager("artemis")
        self._manager.add_hookspecs(hooks)
        chosen = [(point.name, _load(point)) for point in _choose(only, set(disable))]
        chosen += [(getattr(each, "__name__", type(each).__name__), each) for each in extra]
        self.names = tuple(sorted(name for name, _ in chosen))
        # pluggy calls the last registered first.
        for name, plugin in sorted(chosen, key=lambda pair: pair[0], reverse=True):
            self._register(name, plugin)

    def _register(self, name: str, plugin: object) -> None:
        if self._manager.has_plugin(name):
            raise PluginError(name, "two plugins have this name")
        if other := self._manager.get_name(plugin):
            raise PluginError(name, f"it is also loaded as '{other}'")
        known = [each for each in vars(hooks) if each.startswith("artemis_")]
        for attribute in dir(plugin):
            options = self._manager.parse_hookimpl_opts(plugin, attribute)
            if options is None:
                if attribute in known:
                    raise PluginError(name, f"{attribute} lacks the @hookimpl decorator")
                continue
            hook = options.get("specname") or attribute
            if hook not in known and not options.get("optionalhook"):
                raise PluginError(name, f"there is no hook '{hook}'{suggest(hook, known)}")
            wraps = options.get("wrapper") or options.get("hookwrapper")
            if wraps or inspect.iscoroutinefunction(getattr(plugin, attribute)):
                raise PluginError(name, f"{hook} must be a plain function, not async or a wrapper")
        try:
            self._manager.register(plugin, name)
        except pluggy.PluginValidationError as error:
            raise PluginError(name, str(error)) from error

    def implements(self, hook: Callable[..., object]) -> bool:
        return bool(getattr(self._manager.hook, hook.__name__).get_hookimpls())

    def each(
        self, hook: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> Iterator[tuple[str, Callable[[], T]]]:
        """Each implementation's plugin, and a function that calls it."""
        caller: pluggy.HookCaller = getattr(self._manager.hook, hook.__name__)
        assert caller.spec is not None
        given = dict(zip(caller.spec.argnames, args, strict=False)) | kwargs
        for impl in reversed(caller.get_hookimpls()):
            yield impl.plugin_name, _bind(impl, given)

    def collect(
        self, hook: Callable[P, Iterable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> list[Contribution[T]]:
        calls = self.each(hook, *args, **kwargs)
        return [each for plugin, call in calls for each in _offered(plugin, hook, call)]

    def gather(
        self, hook: Callable[P, Iterable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> tuple[list[Contribution[T]], list[PluginError]]:
        found: list[Contribution[T]] = []
        failures = []
        for plugin, call in self.each(hook, *args, **kwargs):
            try:
                found += _offered(plugin, hook, call)
            except PluginError as error:
                failures.append(error)
        return found, failures

    def first(self, hook: Callable[P, T | None], /, *args: P.args, **kwargs: P.kwargs) -> T | None:
        for plugin, call in self.each(hook, *args, **kwargs):
            # An answer such as "Xvfb is missing" is already written for the user.
            with blame(plugin, hook.__name__, InputError, UnavailableError):
                if (result := call()) is not None:
                    return result
        return None

    def named(
        self, hook: Callable[[], Iterable[T]], name_of: Callable[[T], str]
    ) -> dict[str, Contribution[T]]:
        """Contributions by name. Two with one name are an error."""
        found: dict[str, Contribution[T]] = {}
        for each in self.collect(hook):
            with blame(each.plugin, hook.__name__):
                name = name_of(each.value)
            if name in found:
                raise PluginError(
                    each.plugin,
                    f"its {hook.__name__} offers '{name}', and so does plugin "
                    f"'{found[name].plugin}'; disable one of them",
                )
            found[name] = each
        return found


@contextmanager
def blame(plugin: str, doing: str, *let_through: type[Exception]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, (PluginError, StoreError, *let_through)):
            raise
        raise PluginError(plugin, f"{doing} raised {type(error).__name__}: {error}") from error


def _offered(
    plugin: str, hook: Callable[..., object], call: Callable[[], Iterable[T]]
) -> list[Contribution[T]]:
    with blame(plugin, hook.__name__):
        return [Contribution(plugin, value) for value in call() or ()]


def _bind(impl: pluggy.HookImpl, given: Mapping[str, Any]) -> Callable[[], Any]:
    return lambda: impl.function(*[given[name] for name in impl.argnames])


def _choose(only: Iterable[str] | None, disable: set[str]) -> list[EntryPoint]:
    installed = list(entry_points(group=ENTRY_POINT_GROUP))
    names = {point.name for point in installed}
    wanted = names if only is None else set(only)
    for name in sorted((wanted | disable) - names):
        raise PluginError(name, f"no extension has this name{suggest(name, names)}")
    chosen: dict[str, EntryPoint] = {}
    for point in installed:
        if point.name in wanted - disable and chosen.setdefault(point.name, point) is not point:
            both = f"{_provider(chosen[point.name])} and {_provider(point)}"
            raise PluginError(point.name, f"it is provided by both {both}; uninstall one")
    return list(chosen.values())


def _load(point: EntryPoint) -> object:
    try:
        return point.load()
    except Exception as error:
        raise PluginError(
            point.name,
            f"{point.value} of {_provider(point)} cannot be imported: {type(error).__name__}: "
            f"{error}. Mend or uninstall it, or leave it out with --disable {point.name}",
        ) from error


def _provider(point: EntryPoint) -> str:
    return point.dist.name if point.dist else point.value
