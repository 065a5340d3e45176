"""Arrow and pandas, imported on first use: every command loads the table formats, and most read no table."""

import importlib
from typing import Any


class _LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(importlib.import_module(self._name), attribute)


pa: Any = _LazyModule("pyarrow")
pc: Any = _LazyModule("pyarrow.compute")
pd: Any = _LazyModule("pandas")
