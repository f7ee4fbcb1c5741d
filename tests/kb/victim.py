"""Reads jobs from standard input and runs each `kbner` command in a forked process, with the fault it asks for."""

import itertools
import json
import os
import resource
import signal
import sqlite3
import sys
import traceback

from kbner.cli import main
from kbner.kb import harvest, memory, schema  # noqa: F401  (loaded once, before the forks)


def die_at_write(number):
    connect, writes = sqlite3.connect, itertools.count()

    def count(statement):
        if statement.startswith(("INSERT", "UPDATE", "DELETE", "CREATE", "COMMIT")) and next(writes) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(count)
        return connection

    sqlite3.connect = traced


def run(job):
    log = os.open("victim.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.dup2(log, 1)
    os.dup2(log, 2)
    if "kill_at_write" in job:
        die_at_write(job["kill_at_write"])
    if "file_size_limit" in job:
        # Writes past the limit fail as they do on a full disk. The floor leaves room for the log.
        resource.setrlimit(resource.RLIMIT_FSIZE, (max(job["file_size_limit"], 8192),) * 2)
    memory.SECONDS_BETWEEN_SAVES = job.get("save_every", memory.SECONDS_BETWEEN_SAVES)
    try:
        main(job["arguments"])
    except SystemExit as end:
        return end.code
    except BaseException:
        traceback.print_exc()
    return 99


if __name__ == "__main__":
    harvest.choose_sources([], harvest.HarvestOptions())
    main.get_command(None, "harvest")
    open("victim.log", "w").close()  # noqa: PTH123
    for line in sys.stdin:
        if not (pid := os.fork()):
            os._exit(run(json.loads(line)))
        print(pid, flush=True)
        sys.stdin.readline()  # until now the child is not reaped, so its id cannot pass to another process
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
