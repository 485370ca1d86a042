"""Makes the spool full or read-only. The spool is a small tmpfs that only this sidecar and its host share."""

import errno
import fcntl
import os
import struct
from contextlib import suppress
from pathlib import Path

SPOOL = Path("/spool")
_OURS = ".gridquake-"
_FS_IOC_SETFLAGS, _FS_IMMUTABLE_FL = 0x40086602, 0x10


def fill(fault: int) -> None:
    # Never write more than the size of the file system, whatever is mounted here.
    stats, block = os.statvfs(SPOOL), bytes(2**16)
    with (SPOOL / f"{_OURS}{fault}").open("wb", buffering=0) as filler, suppress(OSError):
        for _ in range(stats.f_blocks * stats.f_frsize // len(block) + 1):
            filler.write(block)


def empty(fault: int) -> None:
    (SPOOL / f"{_OURS}{fault}").unlink()


def set_immutable(immutable: bool) -> bool:
    """Sets or clears the immutable flag, and returns whether the kernel allowed that.

    A tmpfs has this flag since Linux 6.0, and only the real root can change it.
    """
    for path in [SPOOL, *SPOOL.rglob("*")]:
        with suppress(FileNotFoundError):
            if not path.is_symlink() and (path.is_file() or path.is_dir()):
                descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
                try:
                    fcntl.ioctl(descriptor, _FS_IOC_SETFLAGS, struct.pack("l", _FS_IMMUTABLE_FL * immutable))
                except OSError as error:
                    if error.errno in (errno.ENOTTY, errno.EPERM):
                        return False
                    raise
                finally:
                    os.close(descriptor)
    return True


def refuses_writes() -> bool:
    probe = SPOOL / f"{_OURS}probe"
    try:
        probe.write_bytes(bytes(2**13))
    except OSError:
        return True
    finally:
        with suppress(OSError):
            probe.unlink()
    return False


def is_used() -> bool:
    return any(path.is_file() and not path.name.startswith(_OURS) for path in SPOOL.rglob("*"))
