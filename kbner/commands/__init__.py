"""One module per command: parse, call the library, print.

`kbner --help` imports them all, so each imports the library inside its function.
"""
