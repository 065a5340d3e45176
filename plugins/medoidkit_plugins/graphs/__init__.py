"""networkx graphs."""

from medoidkit.plugin import Kind, hookimpl


@hookimpl
def medoidkit_metrics() -> list[object]:
    from medoidkit_plugins.graphs.metric import GraphEdit

    return [GraphEdit]


@hookimpl
def medoidkit_kinds() -> list[Kind]:
    from medoidkit_plugins.graphs.kind import GraphKind

    return [GraphKind()]
