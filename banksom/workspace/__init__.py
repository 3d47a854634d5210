"""The folder that holds the caches, the runs and the published results."""

from banksom.workspace.folders import Workspace

__all__ = ["Workspace"]
