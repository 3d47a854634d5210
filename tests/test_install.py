"""What pyproject.toml declares, against what the source imports."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from tests.commands import CHECKOUT


def test_the_declared_libraries_are_the_imported_ones():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    requirements = project["dependencies"] + project["optional-dependencies"]["dask"]
    assert all(">=" in each for each in requirements)

    modules = set()
    for folder in ("banksom", "deployments", "flows", "tasks"):
        for path in (CHECKOUT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    modules |= {alias.name for alias in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    modules.add(node.module)
    libraries = {name.partition(".")[0] for name in modules} - {"banksom", *sys.stdlib_module_names}
    distributions = packages_distributions()
    imported = {distributions[name][0].lower().replace("_", "-") for name in libraries}
    assert imported == {re.match(r"[\w-]+", each)[0] for each in requirements}
