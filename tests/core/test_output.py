import errno
import os
import stat
from pathlib import Path

import pytest

from prudent import InputError
from prudent.core.output import replacing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and devices")


def write(path, failure=None, **options):
    with replacing(path, **options) as file:
        file.write(b"new")
        if failure:
            raise failure


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), InputError)],
)
def test_a_failure_leaves_the_disk_as_it_was(tmp_path, failure, raised):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    with pytest.raises(raised):
        write(path, failure)
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_impossible_targets_are_named(tmp_path):
    with pytest.raises(InputError, match="folder does not exist"):
        write(tmp_path / "absent" / "out")
    with pytest.raises(InputError, match="Can't write"):
        write(tmp_path)


@posix_only
def test_permissions(tmp_path):
    path, ordinary = tmp_path / "out", tmp_path / "ordinary"
    ordinary.touch()
    write(path)
    assert path.stat().st_mode == ordinary.stat().st_mode
    path.chmod(0o640)
    write(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    write(path, private=True)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@posix_only
def test_a_link_still_points_at_the_file(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "out")
    write(tmp_path / "link")
    assert (tmp_path / "out").read_bytes() == b"new"


@posix_only
def test_a_pipe_is_written_not_replaced():
    reader, writer = os.pipe()
    write(Path(f"/dev/fd/{writer}"))
    os.close(writer)
    with os.fdopen(reader, "rb") as received:
        assert received.read() == b"new"
