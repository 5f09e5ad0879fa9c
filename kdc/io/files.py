"""Output files, written whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from kdc.core.errors import InputError

PathLike = str | os.PathLike[str]


def check_destination(path: PathLike, sources: Iterable[PathLike] = ()) -> None:
    """Refuse, before long work starts, a file that cannot be written or that the work reads."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder; name a file to write.")
    if target.exists() and any(Path(each).exists() and target.samefile(each) for each in sources):
        raise InputError(f"{path} is an input, and would be overwritten. Name another file.")
    folder = next(each for each in target.absolute().parents if each.exists())
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: {folder} is not a folder.")


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """A draft to write to, with the same suffix. It takes the place of `path` if nothing fails."""
    check_destination(path)
    target = Path(path)
    if target.exists() and not target.is_file():  # a pipe or a device must not be replaced
        yield target
        return
    target = target.resolve()
    draft = target.with_name(f".{uuid4().hex}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_file(path: PathLike, content: str | bytes) -> None:
    """Text is written as UTF-8."""
    with whole_file(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
