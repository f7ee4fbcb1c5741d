"""The package as users get it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

import kbner
from kbner.cli import main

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


def commands(group, path):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from (
            commands(command, f"{path} {name}") if isinstance(command, click.Group) else [(f"{path} {name}", command)]
        )


@pytest.mark.parametrize(("name", "command"), dict(commands(main, "kbner")).items())
def test_every_command_and_option_is_documented(name, command):
    pages = [file.read_text(encoding="utf-8") for file in (ROOT / "README.md", *ROOT.glob("docs/*.md"))]
    manual = "\n".join(page for page in pages if name in page)
    assert manual
    options = [option.opts[-1] for option in command.params if isinstance(option, click.Option)]
    assert [option for option in options if option not in manual] == []


def test_every_public_name_is_there_and_documented():
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    assert [name for name in kbner.__all__ if getattr(kbner, name).__name__ not in manual] == []
