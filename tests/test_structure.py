import ast
import subprocess
import sys

from fundus_core.locations import ROOT

LAYERS = """photos anatomy records datasets models backends saliency metrics tasks worker study text figures
export api training dashboard cli"""


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def test_a_folder_imports_only_from_those_before_it():
    order = LAYERS.split()
    for rank, layer in enumerate(order):
        barred = [f"fundus_core.{later}" for later in order[rank + 1 :]]
        barred += ["fundus_core.training"] * (layer not in ("training", "cli"))
        barred += ["tensorflow", "keras"] + ["streamlit"] * (layer not in ("dashboard", "cli"))
        for path in (ROOT / "fundus_core" / layer).rglob("*.py"):
            assert [name for name in imports_of(path) if name.startswith(tuple(barred))] == [], path


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "fundus_core", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "explain" in run.stdout
    assert not any(name in run.stderr for name in ("tensorflow", "streamlit", "numpy"))
