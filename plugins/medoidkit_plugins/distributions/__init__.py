"""Histograms and samples."""

from medoidkit.plugin import Kind, hookimpl


@hookimpl
def medoidkit_metrics() -> list[object]:
    from medoidkit_plugins.distributions.divergences import Hellinger, JensenShannon, Jensenshannon, Kl
    from medoidkit_plugins.distributions.wasserstein import Wasserstein

    return [Kl, JensenShannon, Jensenshannon, Hellinger, Wasserstein]


@hookimpl
def medoidkit_kinds() -> list[Kind]:
    from medoidkit_plugins.distributions.histograms import HistogramKind

    return [HistogramKind()]
