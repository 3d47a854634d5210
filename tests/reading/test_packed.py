import pytest

from banksom.errors import BanksomError
from banksom.io.reading.files import find_files


def test_a_packed_extract_in_a_folder_is_refused_unless_it_is_also_unpacked(tmp_path):
    for name in ("january.csv", "february.csv.bz2", "manuals.zip"):
        (tmp_path / name).write_text("client_id,timestamp,amount\n")
    with pytest.raises(BanksomError, match=r"february\.csv\.bz2 is packed"):
        find_files([tmp_path])
    (tmp_path / "february.csv").write_text("client_id,timestamp,amount\n")
    assert [path.name for path in find_files([tmp_path])] == ["february.csv", "january.csv"]
