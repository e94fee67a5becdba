"""The files that IRM Lab can fetch. Nothing is fetched unless the user asks for it."""

from __future__ import annotations

import hashlib
import shutil
import tempfile
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from irm_core.datasets import pretrained
from irm_core.datasets.caching import drafted
from irm_core.errors import IrmLabError
from irm_core.paths import data_folder
from irm_core.progress import Observer, Progress, ignore

CHUNK_BYTES = 1 << 18


@dataclass(frozen=True, kw_only=True)
class Download(ABC):
    title: str
    file: str
    """Its place in the data folder."""
    size: int
    sha256: str
    dataset: str | None = None
    """The dataset that it makes ready."""

    @property
    def path(self) -> Path:
        return data_folder() / self.file

    @property
    def label(self) -> str:
        return f"{self.title} ({self.size / 1e6:,.0f} MB)"

    def fetch(self, observer: Observer = ignore) -> None:
        """The file gets its name only once it is verified. One that is there is left alone."""
        if self.path.exists():
            if self._is_intact(self.path):
                return
            raise IrmLabError(f"{self.path} is there, but is not {self.title}. Move it away first.")
        observer(Progress(f"Downloading {self.label}"))
        with drafted(self.path) as draft:
            self._transfer(draft, observer)
            if not self._is_intact(draft):
                raise self._failure(self._fault_of(draft))

    @abstractmethod
    def _transfer(self, draft: Path, observer: Observer) -> None: ...

    def _is_intact(self, path: Path) -> bool:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256

    def _fault_of(self, draft: Path) -> str:
        with draft.open("rb") as file:
            if file.read(100).lstrip().startswith(b"<"):
                return "the server sent a web page in its place"
        if (size := draft.stat().st_size) < self.size:
            return f"only {size:,} of {self.size:,} bytes arrived"
        return "its checksum is wrong"

    def _failure(self, cause: str) -> IrmLabError:
        return IrmLabError(
            f"Could not download {self.title}: {cause}. Nothing was kept. "
            f"Try again, or put the file at {self.path} yourself."
        )


@dataclass(frozen=True, kw_only=True)
class WebDownload(Download):
    url: str
    patience: float = 30
    """Seconds to wait for a silent server."""

    def _transfer(self, draft: Path, observer: Observer) -> None:
        import requests

        response = None
        try:
            with (
                requests.get(self.url, stream=True, timeout=self.patience) as response,
                draft.open("wb") as file,
            ):
                if not response.ok:
                    raise self._failure(f"the server answered {response.status_code}")
                for chunk in response.iter_content(CHUNK_BYTES):
                    file.write(chunk)
                    if file.tell() > self.size:
                        return
                    observer(Progress(f"Downloading {self.label}", file.tell(), self.size))
        except requests.RequestException as error:
            if "timed out" in str(error):
                raise self._failure(f"the server was silent for {self.patience:g} s") from error
            cause = f"{self.url} cannot be reached" if response is None else "the connection broke"
            raise self._failure(f"{cause} ({type(error).__name__})") from error


@dataclass(frozen=True, kw_only=True)
class HubDownload(Download):
    """Through Hugging Face's client, which knows the user's mirror and proxy."""

    repository: str
    remote_name: str
    endpoint: str | None = None

    def _transfer(self, draft: Path, observer: Observer) -> None:
        from huggingface_hub import hf_hub_download

        # A cache of its own, so that a bad file is not kept for the next try.
        with tempfile.TemporaryDirectory(dir=draft.parent, prefix=".") as cache:
            try:
                path = hf_hub_download(
                    self.repository, self.remote_name, cache_dir=cache, endpoint=self.endpoint
                )
            except Exception as error:  # the client's errors share no base
                cause = " ".join(str(error.__cause__ or error).split()).rstrip(".")
                raise self._failure(cause) from error
            shutil.copyfile(path, draft)


DOWNLOADS: dict[str, Download] = {
    "cifar-10": WebDownload(
        title="CIFAR-10",
        dataset="cifar-mnist",
        file="cifar-10/cifar-10-binary.tar.gz",
        size=170_052_171,
        sha256="c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
        url="https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
    ),
    "weights": HubDownload(
        title="the pretrained ResNet-18 weights",
        file=pretrained.FILE,
        size=pretrained.BYTES,
        sha256=pretrained.SHA256,
        repository=pretrained.REPOSITORY,
        remote_name="model.safetensors",
    ),
}
