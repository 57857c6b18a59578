import pytest


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, exactly as given."""

    def save(content, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a few hundred rows span many blocks, with only the first few in the sample."""
    from steadfit.io import batches, delimited

    monkeypatch.setattr(delimited, "HEAD_LINES", 12)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 400)
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 400)
