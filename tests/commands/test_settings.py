from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenecli import Project, UsageError
from scenecli.config.recipe import resolve
from scenecli.config.scenes_toml import EXAMPLE, read_config
from scenecli.config.settings import build, format_value, parse_value, setting


@dataclass(frozen=True)
class Example:
    count: int = setting(1, "", least=1)
    flag: bool = setting(False, "")
    choice: Literal["hard", "soft"] = setting("hard", "")
    scales: tuple[float, ...] = setting((1.0,), "", above=0)
    cost: float | dict[str, float] | None = setting(None, "", above=0)


positive = st.floats(1e-9, 1e9)
names = st.text(st.characters(exclude_categories=["C"]))
examples = st.builds(
    Example,
    st.integers(1, 10**9),
    st.booleans(),
    st.sampled_from(["hard", "soft"]),
    st.lists(positive, min_size=1).map(tuple),
    st.none() | positive | st.dictionaries(names, positive),
)


@given(examples)
def test_written_settings_read_back(example):
    assert build(Example, {key: parse_value(format_value(value)) for key, value in vars(example).items()}) == example


@given(st.sampled_from(list(vars(Example()))), st.text() | st.floats().map(str) | st.integers().map(str))
def test_any_text_gives_a_valid_setting_or_names_the_key(key, text):
    try:
        built = build(Example, {key: parse_value(text)})
    except UsageError as error:
        assert key in str(error)
    else:
        assert built.count >= 1 and min(built.scales) > 0 and isinstance(built.flag, bool)


def test_flags_beat_the_file_which_beats_the_defaults(tmp_path):
    (tmp_path / "scenes.toml").write_text(
        'method = "spm"\nclassifier = "knn"\n[spm]\nwords = 300\nalpha = 9\n[knn]\nk = 3'
    )
    (tmp_path / "below").mkdir()
    config = read_config(tmp_path / "below")
    settings = resolve(config, given={"alpha": 11}).settings()
    assert [settings[key] for key in ("words", "alpha", "levels", "k")] == [300, 11, 2, 3]
    joined = resolve(config, "spm+sift", given={"sift.words": 50})
    assert (joined.classifier, joined.settings()["spm.words"], joined.settings()["sift.words"]) == ("svm", 300, 50)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_file_reads_as_windows_saves_it(tmp_path, encoding):
    text = '# Réglages pour les photos de la fenêtre\r\nmethod = "color"\r\n[color]\r\nbins = 3\r\n'
    (tmp_path / "scenes.toml").write_bytes(text.encode(encoding))
    assert resolve(read_config(tmp_path)).settings()["bins"] == 3


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("methd = 'spm'", "Did you mean 'method'"),
        ("[smp]\nwords = 3", "Did you mean 'spm'"),
        ("[spm]\nwrods = 3", r"\[spm\].*Did you mean 'words'"),
        ("[knn]\nk = 0", "at least 1"),
        ("method = spm", "line 1"),
    ],
)
def test_a_slip_in_the_file_is_named(tmp_path, text, words):
    (tmp_path / "scenes.toml").write_text(text)
    with pytest.raises(UsageError, match=f"scenes.toml.*{words}"):
        resolve(read_config(tmp_path), "tiny")


def test_the_example_file_is_the_repos_own_and_is_valid_uncommented(tmp_path):
    assert (Path(__file__).parents[2] / "scenes.toml").read_text() == EXAMPLE
    lines = [line.removeprefix("# ") for line in EXAMPLE.splitlines() if "=" in line or "[" in line]
    (tmp_path / "scenes.toml").write_text("\n".join(lines))
    assert resolve(read_config(tmp_path)).settings()["words"] == 300


def test_where_the_store_is(tmp_path, monkeypatch):
    below = tmp_path / "a" / "b"
    assert Project(below).store_path == below / ".scenes" / "scenes.db"
    (tmp_path / "scenes.toml").touch()
    assert Project(below).store_path == tmp_path / ".scenes" / "scenes.db"
    monkeypatch.setenv("SCENE_STORE", str(tmp_path / "env.db"))
    assert Project(below).store_path == tmp_path / "env.db"
    assert Project(below, store="flag.db").store_path == below / "flag.db"
