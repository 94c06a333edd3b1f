import pytest


@pytest.fixture
def tree(tmp_path):
    """Makes files under a fresh root. Scanning never decodes, so each file just holds its own name."""

    def make(*names, root=tmp_path / "photos"):
        root.mkdir(parents=True, exist_ok=True)
        for name in names:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            if name.endswith("/"):
                (root / name).mkdir()
            else:
                (root / name).write_text(ascii(name))
        return root

    return make


@pytest.fixture
def look(tmp_path):
    from scenecli.sources.scan import scan

    return lambda source, **options: scan(source, tmp_path / "unpacked", **options)
