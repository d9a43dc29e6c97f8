"""Files that appear whole or not at all: each is drafted in a hidden folder beside its place, and then moved."""

import os
import platform
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

# Some shared drives keep each machine's locks apart, so a machine removes only its own folders.
_PREFIX = f".textsim-{zlib.crc32(os.fsencode(platform.node())):08x}-"
_LOCK_FAILURES = (OSError, NotImplementedError)  # held by another run, or a file system without locks


@contextmanager
def write_atomically(*outputs: Path) -> Iterator[list[Path]]:
    """Give a draft of the same name for each output. Either all drafts replace their outputs, or none does.

    Raises:
        OSError: If a draft cannot be made or moved.
    """
    targets = [Path(os.path.realpath(output)) for output in outputs]
    with ExitStack() as cleanup:
        folders = [cleanup.enter_context(hidden_folder(target.parent)) for target in targets]
        drafts = [folder / output.name for folder, output in zip(folders, outputs, strict=True)]
        yield drafts
        _move_all(drafts, targets)


@contextmanager
def hidden_folder(parent: Path) -> Iterator[Path]:
    """Give an empty folder beneath `parent` that is removed afterwards, or by the next run if this one is killed."""
    from filelock import FileLock

    _remove_abandoned(parent)
    folder = parent / f"{_PREFIX}{os.urandom(6).hex()}"
    # On Windows, a file made in a private folder would stay private once it is moved out.
    folder.mkdir(0o777 if os.name == "nt" else 0o700)
    with ExitStack() as cleanup:
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        with suppress(*_LOCK_FAILURES):
            cleanup.enter_context(FileLock(folder / "lock", blocking=False))
        (folder / "drafts").mkdir()
        yield folder / "drafts"


def _remove_abandoned(parent: Path) -> None:
    """A run takes its lock before it makes `drafts`, and the system frees the lock when the run dies."""
    from filelock import FileLock

    for folder in parent.glob(f"{_PREFIX}*"):
        if not folder.is_symlink() and os.path.isdir(folder / "drafts"):
            with suppress(*_LOCK_FAILURES):
                FileLock(folder / "lock", blocking=False).acquire().lock.release()
                shutil.rmtree(folder)


def _move_all(drafts: Sequence[Path], targets: Sequence[Path]) -> None:
    for draft, target in zip(drafts, targets, strict=True):
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
    # The first target moves last, in one step. Those before it can be put back.
    with ExitStack() as undo:
        for draft, target in zip(drafts[1:], targets[1:], strict=True):
            if target.exists():
                previous = Path(shutil.copy2(target, draft.parent.with_name("previous")))
                draft.replace(target)
                undo.callback(previous.replace, target)
            else:
                draft.replace(target)
                undo.callback(target.unlink)
        drafts[0].replace(targets[0])
        undo.pop_all()
