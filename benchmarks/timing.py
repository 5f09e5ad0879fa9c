"""Wall time, of a call and of the `kdc` command as a whole process."""

import os
import subprocess
import sys
from time import perf_counter


def seconds(work, repeats=1):
    """The least of some runs."""

    def once():
        start = perf_counter()
        work()
        return perf_counter() - start

    return min(once() for _ in range(repeats))


def process(*arguments, statuses=(0,), **environment):
    """The seconds and the peak gigabytes of one run, which must end with one of these statuses."""
    command, start = [sys.executable, "-m", "kdc", *map(str, arguments)], perf_counter()
    child = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | environment
    )
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in statuses:
        raise subprocess.CalledProcessError(child.returncode, command)
    return perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
