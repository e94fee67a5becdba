"""The files that IRM Lab can fetch. Nothing is fetched unless the user asks for it."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from irm_core.common import IrmLabError
from irm_core.common.files import rename, sha256
from irm_core.common.paths import data_folder
from irm_core.models import backbones
from irm_core.models.backbones import HubBackbone
from irm_core.progress import Cancelled, Observer, Progress, ignore

RETRIES = 3


@dataclass(frozen=True, kw_only=True)
class Download:
    title: str
    file: str
    """Its place in the data folder."""
    size: int
    sha256: str
    url: str = ""
    repository: str = ""
    """In place of a URL: a model on Hugging Face, whose client knows the user's mirror."""
    revision: str | None = None
    """The repository's commit that has this checksum."""
    dataset: str | None = None
    """The dataset that it makes ready."""
    patience: float = 30
    """Seconds to wait for a silent server."""

    @property
    def path(self) -> Path:
        return data_folder() / self.file

    @property
    def label(self) -> str:
        return f"{self.title} ({self.size / 1e6:,.0f} MB)"

    def fetch(self, observer: Observer = ignore) -> None:
        """The file gets its name only once it is verified. One that is there is left alone."""
        if self.path.exists():
            if sha256(self.path) == self.sha256:
                return
            raise IrmLabError(f"{self.path} is there, but is not {self.title}. Move it away first.")
        try:
            (self._from_url if self.url else self._from_hub)(f"Downloading {self.label}", observer)
        except Cancelled:
            raise
        except Exception as error:  # the clients' errors have no common base
            raise IrmLabError(
                f"Could not download {self.title}: {_cause(error)}. Nothing was kept. "
                f"Try again, or put the file at {self.path} yourself."
            ) from error

    def _from_url(self, stage: str, observer: Observer) -> None:
        import pooch

        def try_once(url: str, draft: str, _: object) -> None:
            Path(draft).unlink()  # pooch made it private; made again, it follows the umask
            bar = _Bar(stage, observer)
            get = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**18, timeout=self.patience)
            get(url, draft, None)

        name = self.path.name
        files = pooch.Pooch(self.path.parent, "", {name: self.sha256}, {name: self.url}, RETRIES)
        files.fetch(name, downloader=try_once)

    def _from_hub(self, stage: str, observer: Observer) -> None:
        from huggingface_hub import hf_hub_download

        observer(Progress(stage))
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=self.path.parent) as folder:
            draft = hf_hub_download(
                self.repository, backbones.WEIGHTS, revision=self.revision, local_dir=folder
            )
            if sha256(Path(draft)) != self.sha256:
                raise ValueError("its checksum does not match")
            rename(Path(draft), self.path)


def _cause(error: Exception) -> str:
    """Hugging Face's client reports a refusal or offline mode as a file missing from its cache."""
    said = error.__cause__ if isinstance(error, FileNotFoundError) else None
    return str(said or error).strip().partition("\n")[0].rstrip(".")


@dataclass
class _Bar:
    """What pooch asks of a progress bar."""

    stage: str
    observer: Observer
    total: int = 0
    done: int = 0

    def update(self, more: int) -> None:
        self.done += more
        self.observer(Progress(self.stage, min(self.done, self.total), self.total))

    def reset(self) -> None:
        self.done = 0

    close = reset


def fetch_backbone(backbone: HubBackbone, observer: Observer = ignore) -> None:
    """Hugging Face's client shows its own progress, and gives a file its name once it is whole."""
    from huggingface_hub import hf_hub_download

    backbone.check_library()
    for done, name in enumerate(backbone.files):
        observer(Progress(f"Downloading {backbone.label}", done, len(backbone.files)))
        try:
            if not (backbone.folder / name).is_file():
                hf_hub_download(backbone.repository, name, local_dir=backbone.folder)
        except Exception as error:  # the client's errors have no common base
            raise IrmLabError(
                f"Could not download {name} of {backbone.repository}: {_cause(error)}. "
                "Check the name, and that the model has safetensors weights. You can also put its "
                f"files in {backbone.folder}."
            ) from error


DOWNLOADS = {
    "cifar-10": Download(
        title="CIFAR-10",
        dataset="cifar-mnist",
        file="cifar-10/cifar-10-binary.tar.gz",
        size=170_052_171,
        sha256="c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
        url="https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
    ),
    "weights": Download(
        title="the pretrained ResNet-18 weights",
        file=backbones.RESNET_FILE,
        size=backbones.RESNET_BYTES,
        sha256=backbones.RESNET_SHA256,
        repository=backbones.RESNET_REPOSITORY,
        revision="491b427b45c94c7fb0e78b5474cc919aff584bbf",
    ),
}
