"""What scoring and labelling share: the folder's files, and the checks on their options."""

import os
from pathlib import Path

from ctxlab.core.errors import CtxlabError
from ctxlab.core.paths import user_path
from ctxlab.transcripts import list_sessions

DEFAULT_CUTS = 2  # the second shows what outlives a summary of a summary


def session_files(
    folder: str | os.PathLike[str], ignored: str | os.PathLike[str] | None = None
) -> list[Path]:
    """The sessions in a folder, in a fixed order, without the file of labels."""
    if not isinstance(folder, str | os.PathLike):
        raise CtxlabError("This takes the path of a folder of transcripts, or of one transcript.")
    root = user_path(folder)
    if root.is_file():
        return [root]
    if not root.is_dir():
        raise CtxlabError(f"There is no folder {folder}.")
    labels = ignored and user_path(ignored).resolve()
    files = sorted(each.path for each in list_sessions(root) if each.path.resolve() != labels)
    if not files:
        raise CtxlabError(f"There is no transcript in {folder}.")
    return files


def require_counts(**options: int | None) -> None:
    for name, value in options.items():
        if value is not None and (type(value) is not int or value < 1):
            raise CtxlabError(f"{name} is a whole number, 1 or more, not {value!r}.")
