"""Keeps what is slow to make between runs, under the user's cache folder."""

import fcntl
import hashlib
import os
import pickle
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tfg-opt")
ANSWERS = Path(os.environ.get("TFG_ANSWERS") or CACHE / "answers")


def digest(*parts):
    """A path counts by its content, and text and bytes as they are."""
    result = hashlib.sha256()
    for part in parts:
        content = part.read_bytes() if isinstance(part, Path) else part
        result.update(hashlib.sha256(content.encode() if isinstance(content, str) else content).digest())
    return result.hexdigest()


def folder_digest(folder):
    files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return digest(*(part for file in files for part in (str(file.relative_to(folder)), file)))


def made_once(folder, write):
    """Returns `folder`, which `write` fills if it is not there yet. Nobody ever sees it half written."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = folder.with_name(f"{folder.name}.lock")
        with lock.open("w") as held:
            fcntl.flock(held, fcntl.LOCK_EX)  # Another worker may be making the same.
            if not folder.exists():
                with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                    (unfinished := Path(scratch, "unfinished")).mkdir()
                    write(unfinished)
                    unfinished.rename(folder)
            lock.unlink(missing_ok=True)
    os.utime(folder)  # CI removes what has not been used for long.
    return folder


def value_made_once(folder, compute):
    """The same for a value that can be pickled."""
    made_once(folder, lambda unfinished: (unfinished / "value").write_bytes(pickle.dumps(compute())))
    return pickle.loads((folder / "value").read_bytes())
