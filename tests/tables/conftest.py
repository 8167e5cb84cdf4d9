import pytest

from contestlab.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a file that holds them."""

    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read
