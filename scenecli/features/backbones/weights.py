"""Pretrained weights: found on disk with no request, or else downloaded once from the Hugging Face hub.

A `Runtime.weights` folder holds each file under its hub name, as in `FOLDER/timm/vgg16.tv_in1k/model.safetensors`.
Only safetensors and JSON are ever read, so no file can run code.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scenecli.errors import SceneError
from scenecli.progress import Progress
from scenecli.user_cache import remembered

TENSORS = "model.safetensors"
_PATIENCE_SECONDS = 8
_NO_WEIGHTS = "a method that needs no weights: fisher, spm, sift, color, tiny, cnn or mlp"


@dataclass(frozen=True)
class Weights:
    repository: str
    folder: Path | None = None
    tensors: str = TENSORS

    def on_disk(self, name: str) -> Path | None:
        path = self._in_hub_cache(name) if self.folder is None else self.folder / self.repository / name
        return path if path and path.is_file() else None

    def file(self, progress: Progress, name: str | None = None) -> Path:
        """The file of tensors, unless another is named."""
        name = name or self.tensors
        if path := self.on_disk(name):
            return path
        if self.folder is None:
            return self._download(name, progress)
        place = self.folder / self.repository
        raise SceneError(
            f"{place / name} is missing. Fetch it with `hf download {self.repository} {name} --local-dir {place}`, "
            f"or use {_NO_WEIGHTS}."
        )

    def sha256(self, progress: Progress) -> str:
        """The file is read again only when its size or times change."""
        path = self.file(progress).resolve()

        def digest() -> bytes:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()

        stat = path.stat()
        return remembered("hashes", [str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns], digest).hex()

    def _in_hub_cache(self, name: str) -> Path | None:
        # This is the hub's documented layout. Its own look-up imports an HTTP client, a third of a cold `classify`.
        from huggingface_hub import constants

        root = Path(constants.HF_HUB_CACHE, "models--" + self.repository.replace("/", "--"))
        revision = root / "refs" / "main"
        main = revision.read_text() if revision.is_file() else None
        # Fetching any other file of the repository can move `main` to a snapshot that lacks this one.
        copies = [path for path in root.glob(f"snapshots/*/{name}") if path.is_file()]
        return max(copies, key=lambda path: (path.parent.name == main, path.lstat().st_mtime), default=None)

    def _download(self, name: str, progress: Progress) -> Path:
        import huggingface_hub as hub
        from huggingface_hub import constants

        # For a program that imported the hub's client before scenecli could turn its telemetry off.
        constants.HF_HUB_DISABLE_TELEMETRY = True
        try:
            # The download itself retries for minutes when there is no network, so ask once first.
            size = hub.get_hf_file_metadata(hub.hf_hub_url(self.repository, name), timeout=_PATIENCE_SECONDS).size
            if size:
                progress.note(f"Downloading {self.repository}/{name} once: {max(1, round(size / 10**6)):,} MB.")
            progress.stage(f"Downloading {self.repository} (MB)", size // 10**6 if size else None)
            return Path(hub.hf_hub_download(self.repository, name, tqdm_class=_megabyte_bar(progress)))
        # The hub's HTTP client, whose errors come through unwrapped, differs between its releases.
        except Exception as error:
            cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".") or type(error).__name__
            raise SceneError(
                f"Could not download {self.repository}/{name} ({cause}). Connect to the Hugging Face hub, "
                f"give --weights a folder that holds that file, or use {_NO_WEIGHTS}."
            ) from error


def _megabyte_bar(progress: Progress) -> Any:
    from tqdm import tqdm

    class Bar(tqdm):
        n: int

        def __init__(self, *_: Any, initial: int = 0, total: int | None = None, **__: Any) -> None:
            super().__init__(total=total, disable=True)
            self.update(initial)

        def update(self, n: Any = 1) -> None:
            before, self.n = self.n, self.n + int(n)
            progress.advance(self.n // 10**6 - before // 10**6)

    return Bar
