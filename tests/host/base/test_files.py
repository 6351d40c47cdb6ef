import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from host.base.files import drafted, write_private, write_whole


def test_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(OSError, match="full"), drafted(path) as draft:
        draft.write_text("half")
        raise OSError("full")
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"file": "old"}


def test_secret_is_private_from_its_first_byte(tmp_path):
    (path := tmp_path / "token").touch(0o644)
    with drafted(path) as draft:
        assert stat.S_IMODE(draft.stat().st_mode) == 0o600
    path.chmod(0o644)
    write_private(path, "秘密")
    assert (stat.S_IMODE(path.stat().st_mode), path.read_bytes()) == (0o600, "秘密".encode())


def test_link_is_replaced_and_not_followed(tmp_path):
    (target := tmp_path / "target").write_text("somebody else's")
    (link := tmp_path / "link").symlink_to(target)
    write_whole(link, "new")
    assert (link.is_symlink(), link.read_text(), target.read_text()) == (False, "new", "somebody else's")


def test_publishing_by_link_spares_the_file_that_came_first(tmp_path):
    path = tmp_path / "key"
    with pytest.raises(FileExistsError), drafted(path, publish=os.link) as draft:
        draft.write_text("second")
        path.write_text("first")
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"key": "first"}


def test_threads_that_write_one_path_never_mix_their_texts(tmp_path):
    path, texts = tmp_path / "file", [letter * 100_000 for letter in "abcdefgh"]

    def write_and_read(text):
        write_whole(path, text, synced=False)
        return path.read_text()

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(write_and_read, texts * 5)) <= set(texts)
