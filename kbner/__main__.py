"""`python -m kbner`."""

from kbner.cli import main

main(prog_name="kbner")
