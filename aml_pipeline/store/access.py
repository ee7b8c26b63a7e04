"""Who may read a home: its owner and, if the settings say so, one group for what is meant for people."""

import grp
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home


def sharing_group(home: Home) -> int | None:
    name = home.settings.home.share_with_group
    if name is None:
        return None
    try:
        group = grp.getgrnam(name).gr_gid
    except KeyError:
        raise Refusal(f"aml.toml: home.share_with_group names {name!r}, which is no group here.") from None
    if os.geteuid() != 0 and group not in (os.getegid(), *os.getgroups()):
        raise Refusal(f"aml.toml: home.share_with_group names {name!r}, which this user is not in.")
    return group


def set_access(home: Home, catalogued: Iterable[Path]) -> None:
    """A group gets the outputs, and the catalog with the files that its views read."""
    group = sharing_group(home)
    for path in (home.root, *home.root.iterdir()):
        if not path.is_symlink() and (
            group is None or path not in (home.root, home.store, home.outputs, home.catalog)
        ):
            _permit(path, 0o700)
    if group is not None:
        shared = {*catalogued, *home.outputs.rglob("*")}
        folders = {folder for path in shared for folder in path.parents if folder.is_relative_to(home.root)}
        for path in shared | folders:
            _permit(path, 0o750, group)


def _permit(path: Path, folder_mode: int, group: int = -1) -> None:
    # Another run's draft may be gone by now, and a delivered folder may belong to someone else.
    with suppress(FileNotFoundError):
        status = path.stat()
        mode = folder_mode if path.is_dir() else folder_mode & 0o666 | status.st_mode & 0o100
        if os.geteuid() in (0, status.st_uid) and (
            status.st_mode & 0o777 != mode or group not in (-1, status.st_gid)
        ):
            os.chown(path, -1, group)
            path.chmod(mode)
