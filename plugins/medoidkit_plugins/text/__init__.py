"""Documents, embeddings and sets."""

from medoidkit.plugin import Format, Kind, hookimpl


@hookimpl
def medoidkit_metrics() -> list[object]:
    from medoidkit_plugins.text.cosine import Cosine
    from medoidkit_plugins.text.jaccard import Jaccard
    from medoidkit_plugins.text.tanimoto import Tanimoto
    from medoidkit_plugins.text.topic import Topic

    return [Topic, Cosine, Jaccard, Tanimoto]


@hookimpl
def medoidkit_kinds() -> list[Kind]:
    from medoidkit_plugins.text.kinds import DocumentKind, SetKind

    return [DocumentKind(), SetKind()]


@hookimpl
def medoidkit_formats() -> list[Format]:
    from medoidkit_plugins.text.folder import Folder

    return [Folder()]
