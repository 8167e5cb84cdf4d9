import gzip
import random
import subprocess
import sys

import pytest

from contestlab.errors import UserError
from contestlab.tables import limits, read_text

TEXT = "title = “Café à 5 €”\nsize = « Größe »\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_and_line_ends(tmp_path, encoding, ending):
    (path := tmp_path / "text").write_bytes(TEXT.replace("\n", ending).encode(encoding))
    assert read_text(path) == TEXT


def test_a_utf8_file_that_was_added_to_in_cp1252(tmp_path):
    (path := tmp_path / "text").write_bytes("Köln\n".encode() + "Zürich\n".encode("cp1252"))
    assert read_text(path) == "Köln\nZürich\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("город,возраст\nМосква,30\n".encode("cp1251"), "encoding"),
        ("東京都,年齢\n".encode("shift_jis"), "encoding"),
        ("abc".encode("utf-16")[:-1], "damaged"),
        (gzip.compress(b"a,b\n"), "gzip"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Office"),
        (random.Random(0).randbytes(2000), "isn't a text file"),
    ],
    ids=range(6),
)
def test_what_is_not_readable_text_is_named(tmp_path, data, cause):
    (path := tmp_path / "text").write_bytes(data)
    with pytest.raises(UserError, match=cause):
        read_text(path)


def test_absent_file_and_folder(tmp_path):
    with pytest.raises(UserError, match="no file"):
        read_text(tmp_path / "absent")
    with pytest.raises(UserError, match="folder"):
        read_text(tmp_path)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "sparse").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(UserError, match="limit of 1,000 MB"):
        read_text(path)


def test_the_package_loads_without_pandas():
    code = "import sys; from contestlab.tables import Dataset, read_text; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
