"""The pretrained models that can give a frozen network its features, and where their files are."""

import hashlib
import importlib.util
import re
from dataclasses import dataclass
from pathlib import Path

from irm_core.common import InputError, checks
from irm_core.common.files import file_hash
from irm_core.common.paths import data_folder
from irm_core.models.kinds import DEFAULT_BACKBONE

WEIGHTS = "model.safetensors"

RESNET_REPOSITORY = "timm/resnet18.a1_in1k"
RESNET_FILE = "resnet18.safetensors"
RESNET_SHA256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"
RESNET_BYTES = 46_807_446

_TOKENIZER: tuple[str, ...] = ("tokenizer.json", "tokenizer_config.json")
_TIMM_NAME = re.compile(r"timm/[A-Za-z0-9][\w-]*(\.[\w-]+)*", re.ASCII)


@dataclass(frozen=True)
class HubBackbone:
    """A model on Hugging Face. Only its safetensors and its settings are fetched, never code."""

    name: str
    title: str
    repository: str
    library: str = "timm"
    megabytes: int | None = None
    sha256: str | None = None
    text_features: int = 0
    """How many it gives for a text. It has none if it reads pictures."""
    matches_descriptions: bool = False
    """Whether a description gets features that can be compared with a picture's."""

    @property
    def folder(self) -> Path:
        return data_folder() / "backbones" / self.repository.replace("/", "--")

    @property
    def files(self) -> tuple[str, ...]:
        own = _TOKENIZER if self.text_features else ("preprocessor_config.json",)
        own += _TOKENIZER[:1] * self.matches_descriptions
        own *= self.library == "transformers"
        return (WEIGHTS, "config.json", *own)

    @property
    def is_present(self) -> bool:
        return all((self.folder / name).is_file() for name in self.files)

    @property
    def label(self) -> str:
        size = f" ({self.megabytes} MB)" if self.megabytes else ""
        return f"the pretrained {self.title} weights{size}"

    def check_library(self) -> None:
        if importlib.util.find_spec(self.library) is None:
            raise InputError(
                f"The {self.name} backbone needs {self.library}. "
                'Install it with `pip install "irm-lab[backbones]"`.'
            )

    def hash(self) -> str:
        """Of its settings too, since they hold the preprocessing."""
        try:
            hashes = [file_hash(self.folder / name) for name in self.files]
        except OSError as error:
            raise InputError(
                f"{self.folder} does not hold {self.label}. Get them on the Datasets page "
                f"(irm-lab data --download weights --backbone {self.name})."
            ) from error
        return hashlib.sha256("".join(hashes).encode()).hexdigest()


NAMED = {
    backbone.name: backbone
    for backbone in (
        HubBackbone(
            "resnet50",
            "ResNet-50",
            "timm/resnet50.a1_in1k",
            megabytes=102,
            sha256="773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
        ),
        HubBackbone(
            "dinov2-small",
            "DINOv2-small",
            "facebook/dinov2-small",
            "transformers",
            megabytes=88,
            sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        ),
        HubBackbone(
            "siglip",
            "SigLIP",
            "google/siglip-base-patch16-224",
            "transformers",
            megabytes=813,
            sha256="2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
            matches_descriptions=True,
        ),
        HubBackbone(
            "minilm",
            "MiniLM",
            "sentence-transformers/all-MiniLM-L6-v2",
            "transformers",
            megabytes=91,
            sha256="53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
            text_features=384,
        ),
    )
}
DESCRIBER = NAMED["siglip"]
OF_TEXT = {name: entry for name, entry in NAMED.items() if entry.text_features}
TITLES = {DEFAULT_BACKBONE: "ResNet-18"} | {name: entry.title for name, entry in NAMED.items()}


def checked(name: object) -> str:
    if isinstance(name, str) and len(name) <= 100 and _TIMM_NAME.fullmatch(name):
        return name
    return checks.choice("backbone", name, [*TITLES, "timm/…"] if name != "timm/…" else TITLES)


def on_hub(name: str | None) -> HubBackbone | None:
    """None for ResNet-18, which needs no extra library and has a file of its own."""
    if name is None or checked(name) == DEFAULT_BACKBONE:
        return None
    return NAMED.get(name) or HubBackbone(name, name, name)


def offered() -> dict[str, str]:
    """For pictures, titles by name: ours, and the timm models that have been downloaded."""
    ours = {backbone.folder for backbone in NAMED.values()}
    folders = sorted(set((data_folder() / "backbones").glob("timm--*")) - ours)
    names = (folder.name.replace("--", "/", 1) for folder in folders)
    titles = {name: title for name, title in TITLES.items() if name not in OF_TEXT}
    return titles | {name: name for name in names if _TIMM_NAME.fullmatch(name)}


def at_hand() -> str:
    """The default backbone or, if its weights are missing, another whose weights are there."""
    if (data_folder() / RESNET_FILE).is_file():
        return DEFAULT_BACKBONE
    present = (name for name in offered() if (hub := on_hub(name)) and hub.is_present)
    return next(present, DEFAULT_BACKBONE)


def weights_hash(name: str | None) -> str:
    """Raises InputError if the weights are not there."""
    if backbone := on_hub(name):
        return backbone.hash()
    try:
        return file_hash(path := data_folder() / RESNET_FILE)
    except OSError as error:
        raise InputError(
            f"The pretrained ResNet-18 weights are not at {path}. Get them "
            f"({RESNET_BYTES / 1e6:.0f} MB) on the Datasets page (irm-lab data --download "
            "weights), or choose a network that needs none, such as convnet."
        ) from error


def weights_notes(name: str | None) -> tuple[str, ...]:
    if not (backbone := on_hub(name)):
        is_real = weights_hash(name) == RESNET_SHA256
        return () if is_real else (f"Stand-in weights: {RESNET_FILE} is not {RESNET_REPOSITORY}.",)
    if backbone.sha256 in (None, file_hash(backbone.folder / WEIGHTS)):
        return ()
    return (f"Stand-in weights: those of {backbone.name} are not {backbone.repository}.",)
