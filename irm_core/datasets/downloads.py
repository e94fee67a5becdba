"""The files that IRM Lab can fetch. Nothing is fetched unless the user asks for it."""

from dataclasses import dataclass
from pathlib import Path

from irm_core.common import IrmLabError
from irm_core.common.files import sha256
from irm_core.common.paths import data_folder
from irm_core.models import backbones
from irm_core.models.backbones import HubBackbone
from irm_core.progress import Observer, Progress, ignore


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
        import pooch
        from huggingface_hub import hf_hub_url

        if self.path.exists() and sha256(self.path) != self.sha256:
            raise IrmLabError(f"{self.path} is there, but is not {self.title}. Move it away first.")
        url = self.url or hf_hub_url(self.repository, "model.safetensors")
        bar = _Bar(f"Downloading {self.label}", observer)
        downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=2**18, timeout=self.patience)
        try:
            pooch.retrieve(url, self.sha256, self.path.name, self.path.parent, None, downloader)
        except (OSError, ValueError) as error:
            raise IrmLabError(
                f"Could not download {self.title}: {str(error).rstrip('.')}. Nothing was kept. "
                f"Try again, or put the file at {self.path} yourself."
            ) from error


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
                f"Could not download {name} of {backbone.repository}: "
                f"{str(error).partition(chr(10))[0].rstrip('.')}. Check the name, and that the "
                f"model has safetensors weights. You can also put its files in {backbone.folder}."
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
    ),
}
