"""Pretrained weights: found on disk with no request, or else downloaded once from the Hugging Face hub.

A `Runtime.weights` folder holds each file under its hub name, as in `FOLDER/timm/vgg16.tv_in1k/model.safetensors`.
Only safetensors and JSON are ever read, so no file can run code.

A model that is not pinned comes from its latest revision, and so does one whose pinned revision a mirror lacks. A run
records the SHA-256 of its weights, and looks for them among all cached revisions and then in the hub's history, so that
a new upload strands no model.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from scenecli.errors import SceneError
from scenecli.progress import Progress
from scenecli.user_cache import remembered

TENSORS = "model.safetensors"
# The hub's commit of each model that has been tested.
PINS = {
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "timm/vgg16.tv_in1k": "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    "timm/vit_base_patch32_clip_224.openai": "a6f597a30f7b82c51704746581f9a4e41421e878",
    "timm/vit_small_patch14_dinov2.lvd142m": "4610ca143709d58a633b6397a74412c2c3842454",
}
_NO_WEIGHTS = "use a method that needs no weights: fisher, spm, sift, color, tiny, cnn or mlp"


def other_weights(repository: str) -> SceneError:
    return SceneError(
        f"The {repository} weights here differ from those that this model or experiment was trained with. "
        "Name the folder of the original ones with --weights, or train again, under a new name if it has one."
    )


@dataclass(frozen=True)
class Weights:
    repository: str
    folder: Path | None = None
    tensors: str = TENSORS
    # The SHA-256 that the file of tensors must have, because something was trained with it.
    wanted: str | None = None

    def on_disk(self, name: str) -> Path | None:
        copies = self._in_hub_cache(name) if self.folder is None else [self.folder / self.repository / name]
        wanted = self._hash_wanted(name)
        return next((path for path in copies if path.is_file() and (not wanted or _sha256(path) == wanted)), None)

    def file(self, progress: Progress, name: str | None = None) -> Path:
        """The file of tensors, unless another is named."""
        name = name or self.tensors
        if path := self.on_disk(name):
            return path
        if self.folder is None:
            return self._download(name, progress)
        place = self.folder / self.repository
        if (place / name).is_file():
            raise other_weights(self.repository)
        revision = f" --revision {PINS[self.repository]}" if self.repository in PINS else ""
        raise SceneError(
            f"{place / name} is missing. Fetch it with "
            f"`hf download {self.repository} {name} --local-dir {place}{revision}`, or {_NO_WEIGHTS}."
        )

    def sha256(self, progress: Progress) -> str:
        return _sha256(self.file(progress))

    def _hash_wanted(self, name: str) -> str | None:
        return self.wanted if name == self.tensors else None

    def _in_hub_cache(self, name: str) -> list[Path]:
        """The copies from every revision: the pinned one, then the hub's latest, then the others by age."""
        # This is the hub's documented layout. Its own look-up imports an HTTP client, a third of a cold `classify`.
        from huggingface_hub import constants

        root = Path(constants.HF_HUB_CACHE, "models--" + self.repository.replace("/", "--"))
        revision = root / "refs" / "main"
        pin, main = PINS.get(self.repository), revision.read_text() if revision.is_file() else None

        def rank(path: Path) -> tuple[bool, bool, float]:
            return path.parent.name == pin, path.parent.name == main, path.lstat().st_mtime

        return sorted(root.glob(f"snapshots/*/{name}"), key=rank, reverse=True)

    def _download(self, name: str, progress: Progress) -> Path:
        from scenecli.features.backbones.hub import HubFault, HubFile

        wanted = self._hash_wanted(name)
        try:
            path = HubFile(self.repository, name, PINS.get(self.repository)).download(progress, wanted)
        except HubFault as fault:
            which = f" as it was at training, with SHA-256 {wanted[:12]}…" if wanted else ""
            raise SceneError(
                f"Could not download {self.repository}/{name}{which} ({fault}). {fault.remedy}, "
                f"give --weights a folder that holds that file, or {'train again' if wanted else _NO_WEIGHTS}."
            ) from fault
        if path is None:
            raise other_weights(self.repository)
        if wanted and _sha256(path) != wanted:
            raise SceneError(f"{path.resolve()} is damaged: its hash is not the hub's. Delete it and run again.")
        return path


def _sha256(path: Path) -> str:
    """The file is read again only when its size or times change."""
    path = path.resolve()

    def digest() -> bytes:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    stat = path.stat()
    return remembered("hashes", [str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns], digest).hex()
