"""Save a file so that a crash or a full disk leaves the old content or the new, never half of each."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path


def save(path: Path, data: bytes) -> None:
    path = path.resolve()  # replace what a symlink points to, not the link
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(f"{path} is read-only.")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".minicoder-{os.urandom(6).hex()}.tmp")
    try:
        with scratch.open("xb") as file:
            with suppress(OSError):  # a new file has no mode or owner to keep, nor has every disk
                shutil.copymode(path, scratch)
                shutil.copystat(path, scratch)  # access lists too; this may fail where the mode did not
                os.utime(scratch)
                if sys.platform != "win32":
                    os.chown(scratch, path.stat().st_uid, path.stat().st_gid)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        raise OSError(f"{path} is unchanged: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()
