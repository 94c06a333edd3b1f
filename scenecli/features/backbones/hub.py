"""All that is asked of the Hugging Face hub: which revision holds a file, and its download."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import huggingface_hub as client
from huggingface_hub import constants, errors
from tqdm import tqdm

from scenecli.errors import first_sentence
from scenecli.progress import Progress

T = TypeVar("T")

MAIN = "main"
_PATIENCE_SECONDS = 8
_PAUSE_SECONDS = 2
# By name, since the package that the client takes these errors from differs between its releases.
_NO_CONNECTION = {"ConnectError", "ConnectTimeout", "ProxyError"}


class HubFault(Exception):
    """`remedy` begins a sentence, which the caller can end with others."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause)
        self.remedy = remedy


@dataclass(frozen=True)
class _Offer:
    revision: str
    size: int | None
    # For a large file, such as weights, this is its SHA-256.
    etag: str | None


@dataclass(frozen=True)
class HubFile:
    repository: str
    name: str
    pin: str | None

    def download(self, progress: Progress, sha256: str | None) -> Path | None:
        """From whichever revision has this hash, or None if none has. Given no hash, from the pinned revision."""
        # For a program that imported the hub's client before scenecli could turn its telemetry off.
        constants.HF_HUB_DISABLE_TELEMETRY = True
        with self._explained():
            offer = self._with_hash(sha256, progress) if sha256 else self._usual(progress)
            return self._fetch(offer, progress) if offer else None

    def _usual(self, progress: Progress) -> _Offer:
        if self.pin and (pinned := self._offer_if_any(self.pin)):
            return pinned
        latest = self._offer(MAIN)
        if self.pin:
            progress.note(f"The hub does not serve revision {self.pin[:7]} of {self.repository}. Taking its latest.")
        return latest

    def _with_hash(self, sha256: str, progress: Progress) -> _Offer | None:
        def revisions() -> Iterator[str]:
            yield from filter(None, (self.pin, MAIN))
            progress.stage(f"Searching the earlier revisions of {self.repository}")
            history = _twice(lambda: client.HfApi().list_repo_commits(self.repository))
            yield from (commit.commit_id for commit in history)

        offers = map(self._offer_if_any, revisions())
        return next((offer for offer in offers if offer and offer.etag == sha256), None)

    def _offer_if_any(self, revision: str) -> _Offer | None:
        try:
            return self._offer(revision)
        except errors.HfHubHTTPError as error:
            # A mirror may forbid a revision that it does not keep.
            if _status(error) in (403, 404) and not isinstance(error, errors.RepositoryNotFoundError):
                return None
            raise

    def _offer(self, revision: str) -> _Offer:
        url = client.hf_hub_url(self.repository, self.name, revision=revision)
        try:
            found = client.get_hf_file_metadata(url, timeout=_PATIENCE_SECONDS)
        except Exception as error:
            # With no network at all, the client's retries would only keep the user waiting.
            if _is_unconnected(error) or _status(error) in (401, 403, 404):
                raise
            found = client.get_hf_file_metadata(url, timeout=_PATIENCE_SECONDS, retry_on_errors=True)
        return _Offer(revision, found.size, found.etag)

    def _fetch(self, offer: _Offer, progress: Progress) -> Path:
        if offer.size:
            progress.note(f"Downloading {self.repository}/{self.name} once: {max(1, round(offer.size / 10**6)):,} MB.")
        progress.stage(f"Downloading {self.repository} (MB)", offer.size // 10**6 if offer.size else None)
        bar = _megabyte_bar(progress, offer.size)
        try:
            return Path(
                _twice(
                    lambda: client.hf_hub_download(self.repository, self.name, revision=offer.revision, tqdm_class=bar)
                )
            )
        except KeyboardInterrupt:
            progress.note(f"The download of {self.repository}/{self.name} may have to start again from its beginning.")
            raise

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        # The errors of the client's HTTP library and of Xet come through unwrapped.
        except Exception as error:
            raise self._fault(error) from error

    def _fault(self, error: BaseException) -> HubFault:
        log_in = "log in with `hf auth login`"
        match error:
            case errors.LocalEntryNotFoundError() if error.__cause__:
                return self._fault(error.__cause__)
            case errors.OfflineModeIsEnabled():
                return HubFault("HF_HUB_OFFLINE forbids it", "Unset that variable")
            case errors.GatedRepoError():
                page = f"{constants.ENDPOINT}/{self.repository}"
                return HubFault("the model is gated", f"Accept its terms at {page} and {log_in}")
            case errors.RepositoryNotFoundError():
                return HubFault("the hub has no such model, or it is private", f"If it is private, {log_in}")
            case errors.EntryNotFoundError():
                return HubFault("the model has no such file on the hub", "Choose another model")
            case errors.HfHubHTTPError() if _status(error) in (401, 403):
                return HubFault(f"the hub refuses it, with status {_status(error)}", "Check your token and HF_ENDPOINT")
            case errors.HfHubHTTPError() if _status(error) == 404:
                return HubFault("the hub does not have it", "Choose another model")
            case errors.HfHubHTTPError():
                return HubFault(f"the hub answers with status {_status(error)}", "Try again later")
            case _ if _is_unconnected(error):
                return HubFault(first_sentence(error), "Connect to the Hugging Face hub")
            case OSError(strerror=str(cause)):
                return HubFault(f"{constants.HF_HUB_CACHE}: {cause}", "Set HF_HOME to a folder with room")
        return HubFault(first_sentence(error), "Try again")


def _status(error: BaseException) -> int | None:
    return error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None


def _is_unconnected(error: BaseException) -> bool:
    return type(error).__name__ in _NO_CONNECTION


def _twice(request: Callable[[], T]) -> T:
    """For the two requests that the client does not repeat after a server's error: a file's body, and the history."""
    try:
        return request()
    except errors.HfHubHTTPError as error:
        if error.response.status_code < 500:
            raise
    time.sleep(_PAUSE_SECONDS)
    return request()


def _megabyte_bar(progress: Progress, size: int | None) -> Any:
    """Xet keeps one bar for the bytes received and another for those written. The one that is ahead counts."""
    shown = 0

    class Bar(tqdm):
        n: int

        def __init__(self, *_: Any, initial: int = 0, total: int | None = None, **__: Any) -> None:
            super().__init__(total=total, disable=True)
            self.update(initial)

        def update(self, n: Any = 1) -> None:
            nonlocal shown
            self.n += int(n)
            if (megabytes := min(self.n, size or self.n) // 10**6) > shown:
                progress.advance(megabytes - shown)
                shown = megabytes

    return Bar
