import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = [each for name, extra in PROJECT["optional-dependencies"].items() if name != "dev" for each in extra]
REQUIREMENTS = [Requirement(each) for each in PROJECT["dependencies"] + EXTRAS]


def imported(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_package_that_the_source_imports_is_declared():
    files = [file for folder in ("runtime", "api", "flows") for file in (ROOT / folder).rglob("*.py")]
    # Only pytest itself loads the plug-in that imports it.
    modules = {name for file in files for name in imported(file)} - {"heelwork", "heelwork_api", "pytest"}
    declared, providers = {canonicalize_name(each.name) for each in REQUIREMENTS}, packages_distributions()
    outside = modules - sys.stdlib_module_names
    assert "starlette" in outside
    assert not {name for name in outside if declared.isdisjoint(map(canonicalize_name, providers.get(name, ())))}


def test_every_dependency_has_a_lower_bound():
    assert not [each.name for each in REQUIREMENTS if not any(rule.operator == ">=" for rule in each.specifier)]
