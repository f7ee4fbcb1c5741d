"""The package as users get it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True, **options).stdout


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo_outside_the_checkout(route, tmp_path, tiny_encoder):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "kbner", source / "kbner", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    pip, alone = (sys.executable, "-m", "pip"), ("--no-deps", "--no-build-isolation", "--no-index")
    if route == "wheel":
        run(*pip, "wheel", *alone, source)
        [requirement] = tmp_path.glob("kbner-*.whl")
    else:
        for step in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "All"],
        ):
            run("git", *step, cwd=source)
        requirement = f"git+{source.as_uri()}"
    run(*pip, "install", *alone, "--target", "site", requirement)
    shutil.rmtree(source)

    def files(package):
        return {file.relative_to(package) for file in package.rglob("*.*") if "__pycache__" not in file.parts}

    assert files(tmp_path / "site" / "kbner") == files(ROOT / "kbner")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    assert run(sys.executable, "-c", "import kbner; print(kbner.__file__)", env=environment).startswith(str(tmp_path))
    output = run(tmp_path / "site" / "bin" / "kbner", "demo", "--encoder", tiny_encoder, env=environment)
    assert re.search(r"^Version +0\.39 ", output, re.MULTILINE)
    assert "That was a toy" in output
    assert "kbner harvest" in output


def test_help_imports_nothing_heavy():
    program = "import sys; from kbner.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    assert not {"torch", "numpy", "transformers", "requests"} & set(run(sys.executable, "-c", program).split())
