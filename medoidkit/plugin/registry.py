"""Finds plugins by entry point, and metrics by name."""

import contextlib
import dataclasses
import functools
import logging
from collections.abc import Callable, Iterator
from importlib.metadata import entry_points
from typing import Any, NamedTuple, TypeVar

import pluggy

import medoidkit.plugin.hooks as hooks
from medoidkit.errors import InputError, InputTypeError, unknown
from medoidkit.options import check_names
from medoidkit.plugin.format import Format
from medoidkit.plugin.functions import PairMetric
from medoidkit.plugin.kind import Kind
from medoidkit.plugin.metric import Items, Metric
from medoidkit.plugin.precomputed import Precomputed

T = TypeVar("T")


class Offer(NamedTuple):
    """A metric, and the package that provides it."""

    metric: Metric | type[Metric]
    provider: str


class Registry:
    """What the installed plugins offer. A plugin that fails is recorded, and stops nothing else.

    Each hook is called when its results are first needed, so that reading a file imports no metric.
    """

    def __init__(self) -> None:
        self.failures: list[str] = []
        self._managers: list[tuple[str, pluggy.PluginManager]] = []
        for entry in entry_points(group="medoidkit"):
            provider = f"{entry.dist.name if entry.dist else entry.module} ({entry.name})"
            with self.guarding(f"The plugin {provider}"):
                # A manager for each plugin: in a shared one, a failing hook would take the others' results with it.
                manager = pluggy.PluginManager("medoidkit")
                manager.add_hookspecs(hooks)
                manager.register(plugin := entry.load(), provider)
                self._managers.append((provider, manager))
                manager.check_pending()
                if not manager.get_hookcallers(plugin):
                    raise LookupError("it has no function marked with @medoidkit.hookimpl")

    @contextlib.contextmanager
    def guarding(self, who: str) -> Iterator[None]:
        """Record a failure of a plugin's code, and carry on."""
        try:
            yield
        except (Exception, SystemExit) as error:
            self.record(who, error)

    def record(self, who: str, error: BaseException) -> str:
        """Keep a failure for `medoidkit metrics` to list, and return its sentence."""
        failure = f"{who} failed: {type(error).__name__}: {error}"
        if failure not in self.failures:
            self.failures.append(failure)
        return failure

    def _offered(self, hook: str, adapt: Callable[[Any, str], T]) -> list[T]:
        found: list[T] = []
        for provider, manager in self._managers:
            with self.guarding(f"The plugin {provider}"):
                found += [adapt(each, provider) for result in getattr(manager.hook, hook)() for each in result]
        return found

    @functools.cached_property
    def metrics(self) -> dict[str, list[Offer]]:
        metrics = {"precomputed": [Offer(Precomputed, "medoidkit")]}
        for offer in self._offered("medoidkit_metrics", lambda metric, provider: Offer(_as_offer(metric), provider)):
            metrics.setdefault(offer.metric.name, []).append(offer)
        return metrics

    @functools.cached_property
    def kinds(self) -> list[Kind]:
        return self._by_rank("medoidkit_kinds")

    @functools.cached_property
    def formats(self) -> list[Format]:
        return self._by_rank("medoidkit_formats")

    def _by_rank(self, hook: str) -> list[Any]:
        ranked = self._offered(hook, lambda each, _: (-each.rank, each.name, each))
        return [each for *_, each in sorted(ranked, key=lambda entry: entry[:2])]

    def find(self, name: str) -> Offer:
        offers = self.metrics.get(name, [])
        if not offers:
            raise InputError(" ".join([unknown("metric", name, sorted(self.metrics)), *self.failures]))
        if len(offers) > 1:
            raise InputError(clash(name, offers))
        return offers[0]


registry = functools.cache(Registry)


def clash(name: str, offers: list[Offer]) -> str:
    providers = " and ".join(offer.provider for offer in offers)
    return f"The metric name {name!r} is claimed by {providers}. Uninstall one, or pass the metric object itself."


def _as_offer(metric: Any) -> Metric | type[Metric]:
    if isinstance(metric, Metric) or (isinstance(metric, type) and issubclass(metric, Metric)):
        return metric
    if callable(metric):
        return PairMetric(metric)
    raise InputTypeError(f"A metric is a name, a Metric or a function of two items, not {metric!r}.")


def register(metric: T) -> T:
    """Make a metric or a function known by its name, in this process. Registering a name again replaces it.

    Parameters
    ----------
    metric : Metric, Metric class or function of two items

    Returns
    -------
    The argument, so that this serves as a decorator.
    """
    offer = Offer(_as_offer(metric), "medoidkit.register")
    name = offer.metric.name
    metrics = registry().metrics
    taken = [other.provider for other in metrics.get(name, []) if other.provider != offer.provider]
    if taken:
        raise InputError(f"The metric name {name!r} already belongs to {taken[0]}. Give yours another name.")
    metrics[name] = [offer]
    return metric


def get_metric(name: str, /, **options: Any) -> Metric:
    """The metric of this name, with these options.

    Parameters
    ----------
    name : str
        One that `medoidkit metrics` lists.
    **options
        Those that `medoidkit metrics NAME` lists.

    Examples
    --------
    >>> get_metric("dtw", radius=10)
    Dtw(z_normalize=False, channels_first=None, scale=None, weights=None, geographic=None, radius=10)
    """
    return as_metric(registry().find(name).metric, **options)


def as_metric(metric: Any, /, **options: Any) -> Metric:
    """A metric from whatever `metric=` accepts."""
    if isinstance(metric, str):
        return get_metric(metric, **options)
    offer: Any = _as_offer(metric)
    if isinstance(offer, PairMetric) and options:
        return offer.with_arguments(options)
    check_names(offer, offer.name, options)
    if isinstance(offer, type):
        return offer(**options)
    return dataclasses.replace(offer, **options) if options else offer


def kinds_of(items: Items) -> Iterator[Kind]:
    """The kinds that recognise the items, the most particular first."""
    for kind in registry().kinds:
        recognised = False
        with registry().guarding(f"The rule for {kind.name}"):
            recognised = kind.recognises(items)
        if recognised:
            yield kind


def ask(method: Callable[..., T], *arguments: object, otherwise: T) -> T:
    """Call a method of a kind. A fault in it is recorded and skipped, but its refusal of the input stands."""
    try:
        return method(*arguments)
    except (InputError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        logging.getLogger("medoidkit").warning(registry().record(method.__qualname__, error))
        return otherwise


def metrics_that_fit(items: Items) -> str:
    """A sentence that names the metrics for these items, those of the most particular kind first."""
    kinds = list(kinds_of(items))
    metrics = registry().metrics
    names = dict.fromkeys(
        name for kind in kinds for name, offers in metrics.items() if kind.name in offers[0].metric.kinds
    )
    if not names:
        return "No installed metric is meant for these items; pass a function of two items."
    example = kinds[0].metric or next(iter(names))
    return (
        f'These items look like {kinds[0].name}, which fit: {", ".join(names)}. Pass metric="{example}", for example.'
    )
