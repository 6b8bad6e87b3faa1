"""Save a file so that a crash or a full disk leaves the old content or the new, never half of each."""

import os
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

PAUSES = (0.01, 0.05, 0.2)  # seconds; a virus scanner or another agent lets go of a file in that time


class HalfWritten(OSError):
    """The one failure that does not leave the file as it was."""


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
        if not swap(scratch, path):
            overwrite(path, data, scratch)
    except HalfWritten:
        raise
    except OSError as error:
        raise OSError(f"{path} is unchanged: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def swap(scratch: Path, path: Path) -> bool:
    """False if Windows will not, as when an editor or a server has the file open."""
    if sys.platform != "win32":
        scratch.replace(path)
        return True
    for pause in PAUSES:
        with suppress(PermissionError):
            scratch.replace(path)
            return True
        time.sleep(pause)
    return False


def overwrite(path: Path, data: bytes, scratch: Path) -> None:
    """Write in place. That can stop half way, so a whole copy stays beside the file until it is done."""
    file = path.open("r+b")  # if even this is refused, nothing has changed
    rescue = scratch.with_suffix(".saved")
    with file:
        scratch.rename(rescue)
        try:
            file.write(data)
            file.truncate()
            os.fsync(file.fileno())
        except OSError as error:
            with suppress(OSError):
                file.close()  # which tries again to write what is left
            raise HalfWritten(
                f"{path} may be half written ({error}). Its new content is in {rescue}."
            ) from error
    with suppress(OSError):
        rescue.unlink()
