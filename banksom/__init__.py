"""Monthly behavioural client segments from a retail bank's raw transactions."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from banksom.answers.results import Results, open_results
    from banksom.errors import BanksomError
    from banksom.notebook import segment

__all__ = ["BanksomError", "Results", "open_results", "segment"]
__version__ = "0.1.0"

# The libraries read these when they are imported, and a server that we start inherits them.
os.environ.update(
    DO_NOT_TRACK="1",
    GX_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
    PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS="false",
)

_MODULES = {
    "BanksomError": "errors",
    "Results": "answers.results",
    "open_results": "answers.results",
    "segment": "notebook",
}


def __getattr__(name: str) -> Any:
    """A name's module loads when it is first used, so that the import itself is instant."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_MODULES})
