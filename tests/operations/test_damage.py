"""Damage to the workspace is mended or refused, and never read as a result."""

import shutil
from hashlib import sha256
from pathlib import Path

import pytest

from banksom.errors import BanksomError
from banksom.flows.segmentation import segment_clients
from banksom.settings import load_settings
from banksom.workspace import Workspace, fingerprints
from banksom.workspace.hashes import file_hashes
from tests.operations.support import APRIL, JUNE, MAY, copy_workspace, states


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def test_a_file_of_the_same_size_counts_as_altered(workspace, small_bank):
    assert states(workspace, small_bank.config)[MAY] == ("up to date",)
    flip_a_bit(workspace.published(MAY) / "labels.parquet")
    reason = "missing or altered since it was published: labels.parquet"
    assert states(workspace, small_bank.config)[MAY] == ("stale", reason)
    with pytest.raises(BanksomError, match=r"2025-05/labels\.parquet is missing or damaged"):
        segment_clients(load_settings(small_bank.config), workspace, JUNE, force=True)


def test_a_hash_is_remembered_when_its_folder_moves_but_not_when_its_file_changes(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(fingerprints, "CLOCK_TICK_NS", 0)
    draft, memo, names = tmp_path / "draft", tmp_path / "memo.json", [Path("a")]
    draft.mkdir()
    (draft / "a").write_bytes(b"one")
    assert file_hashes(names, memo, tmp_path, 1, draft) == [sha256(b"one").hexdigest()]
    remembered, kept = memo.read_bytes(), draft.rename(tmp_path / "kept")
    assert file_hashes(names, memo, tmp_path, 1, kept) == [sha256(b"one").hexdigest()]
    assert memo.read_bytes() == remembered
    (kept / "a").write_bytes(b"other")
    assert file_hashes(names, memo, tmp_path, 1, kept) == [sha256(b"other").hexdigest()]


@pytest.mark.parametrize("damage", [flip_a_bit, lambda path: path.write_bytes(b'\xff{"a')])
def test_what_was_last_seen_of_the_files_is_read_again(workspace, small_bank, damage):
    states(workspace, small_bank.config)
    for path in [workspace.state / "sources.json", *workspace.state.glob("hashes/*")]:
        damage(path)
    assert set(states(workspace, small_bank.config).values()) == {("up to date",)}


@pytest.mark.parametrize("months", [(), (MAY, JUNE)], ids=["three months", "one month"])
@pytest.mark.parametrize("as_text", [False, True])
def test_a_copy_without_its_links_is_refused(history, tmp_path, months, as_text):
    original = copy_workspace(history, tmp_path / "original", without=months)
    original.mark_as_original()
    copy = Workspace(shutil.copytree(original.root, tmp_path / "copy", symlinks=True))
    for link in copy.results.iterdir():
        target = link.readlink()
        link.unlink()
        if as_text:  # as some archivers unpack a link
            link.write_text(str(target))
    with pytest.raises(BanksomError, match=r"without its links.*cp -a"):
        copy.create()


def test_the_only_month_can_be_withdrawn(history, tmp_path):
    workspace = copy_workspace(history, tmp_path / "workspace", without=(MAY, JUNE))
    workspace.mark_as_original()
    workspace.published(APRIL).unlink()
    assert workspace.exists() and not workspace.published_months()
