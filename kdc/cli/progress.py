"""A progress bar on standard error, for runs that are long and watched."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float | None], None] | None]:
    """A function to call with a step's name and the share done, or None off a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=None)

        def report(step: str, done: float | None) -> None:
            bar.tasks[task].total = None if done is None else 1.01  # a full bar stops its clock
            bar.update(task, description=step, completed=done or 0)

        yield report
