"""The user's own table or arrays: rows with a label, and an environment or an attribute."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from irm_core.common import InputError, checks
from irm_core.common.errors import ChoiceNeeded
from irm_core.common.lazy import np, torch
from irm_core.common.paths import ASSETS
from irm_core.datasets.base import COLUMN_FIELDS, Contents, Dataset, Task
from irm_core.datasets.domains import holding_out
from irm_core.datasets.environments import Data
from irm_core.datasets.images.photographs import with_counts
from irm_core.datasets.shifts import training_sets
from irm_core.models.backbones import OF_TEXT
from irm_core.progress import Observer

if TYPE_CHECKING:
    from irm_core.datasets.tabular.prepared import Prepared

SUFFIXES = (
    *(".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".jsonl", ".json"),
    *(".data", ".test", ".dat", ".txt", ".dta", ".arff"),
)
"""The dashboard lists such files as tables. The reader itself goes by the contents."""

EXAMPLE = ASSETS / "hospitals.csv"
"""Made up, by benchmarks/hospitals.py."""

IMAGE_NETWORKS = ("convnet", "resnet18", "resnet18-pretrained")

BATCH_SIZE = 256
LEAST_STEPS, MOST_STEPS, PASSES = 300, 10_000, 10
# The L2 weight falls with the number of rows, as a fixed prior on the weights would have it.
# Of made-up tables, noisy linear ones want the most, and at twice that XOR is not learned.
L2_TIMES_ROWS, MOST_L2, LEAST_L2 = 100.0, 0.01, 1e-5


def from_arrays(
    x: Any,
    y: Any,
    *,
    environment: Any = None,
    attribute: Any = None,
    split: Any = None,
    unit: Any = None,
) -> str:
    """Keep arrays, tensors or a DataFrame beside the runs, and return the `data` of a table config.

    `x` is N×d or N×C×H×W. `y`, and `environment` or `attribute`, have a value for each row.
    `split` may say "train", "val" or "test" for each, and `unit` whose row it is.
    """
    from irm_core.datasets.tabular import arrays

    if (environment is None) == (attribute is None):
        raise InputError("Give either environment or attribute, with a value for each row of x.")
    given = {"environment": environment, "attribute": attribute, "split": split, "unit": unit}
    return arrays.store(x, {"label": y} | {role: v for role, v in given.items() if v is not None})


class TableDataset(Dataset):
    name = "table"
    title = "Your table"
    invariant_feature = "what predicts the label in every environment"
    spurious_feature = "what changes with the environment, or goes with the attribute"
    layout = "age,sex,hospital,disease\n63,male,Cleveland,no\n41,female,Budapest,yes"
    networks = ("mlp", "linear", *IMAGE_NETWORKS)
    options = (
        *(*COLUMN_FIELDS, "unit", "types", "scaling", "drop"),
        *("skip_incomplete", "whole_split", "sheet"),
    )

    def prepared(self, config: Task) -> Prepared:
        if config.data is None:
            raise ChoiceNeeded(
                "Choose a table (--data). It needs a column with the label, and one with each "
                "row's environment or attribute."
            )
        from irm_core.datasets.labelling import Reading
        from irm_core.datasets.tabular.prepared import prepared

        return prepared(Path(config.data), Reading.of(config))

    def check(self, config: Task) -> None:
        self.check_network(config)
        if config.attribute and config.environment:
            raise InputError(
                "Give an attribute column or an environment column, not both. To keep the other "
                "from the model, leave it out (--drop)."
            )

    def check_backbone(self, config: Task) -> None:
        checks.choice("backbone for a table", config.backbone, OF_TEXT)

    def has_betas(self, config: Task) -> bool:
        with contextlib.suppress(InputError):  # a stored run can be shown while its data is away
            return not self.prepared(config).rows.labelling.has_domains
        return bool(config.train_betas or config.attribute)

    has_groups = has_betas

    def has_images(self, config: Task) -> bool:
        with contextlib.suppress(InputError):
            return self.prepared(config).rows.numbers.ndim == 4
        return False

    def has_text(self, config: Task) -> bool:
        with contextlib.suppress(InputError):
            table = self.prepared(config)
            return bool(table.selection(table.held_out(config)).texts)
        return False

    def domains(self, config: Task) -> list[str]:
        return [] if self.has_betas(config) else list(self.prepared(config).domains)

    def defaults(self, config: Task) -> dict[str, Any]:
        table, network = self.prepared(config), self.network_of(config)
        self._check_inputs(config)
        if table.rows.labelling.has_domains:
            holding_out.check(config)
            if config.environment_size:
                raise InputError("Domains train on all of their rows, so leave out the size.")
            values = holding_out.task(table.domains, config)
        elif config.held_out is not None:
            raise InputError("A table with an attribute has no domains, so none can be held out.")
        elif config.whole_split or (config.whole_split is None and not _asks_for_a_draw(config)):
            values = training_sets.whole_task(table.groups, config)
        else:
            values = training_sets.DRAWN_TASK
        usual = _for_size(len(table.rows)) if config.base_preset == "quick" else {}
        return usual | network.defaults(config.base_preset) | values

    def _check_inputs(self, config: Task) -> None:
        network, shape = self.network_of(config), self.prepared(config).rows.numbers.shape[1:]
        fits = len(shape) == 3 and (network.name == "convnet" or shape[0] in (2, 3))
        if network.name in IMAGE_NETWORKS and not fits:
            kind = "images" if network.name == "convnet" else "RGB images"
            raise InputError(f"{network.name} takes {kind}. Choose mlp, or a network of your own.")

    def files_fingerprint(self, config: Task) -> str:
        return self.prepared(config).fingerprint(config)

    def input_shape(self, config: Task) -> tuple[int, ...]:
        """Roughly, since the exact number of inputs takes scikit-learn."""
        rows = self.prepared(config).rows
        return (rows.numbers.shape[1] + 10 * len(rows.words), *rows.numbers.shape[2:])

    def environment_sizes(self, config: Task) -> list[int]:
        table = self.prepared(config)
        if table.rows.labelling.has_domains:
            return holding_out.sizes(table.domains, config.held_out)
        return training_sets.sizes(table.groups, config)

    def contents(self, config: Task) -> Contents:
        table = self.prepared(config)
        labelling, fitted = table.rows.labelling, table.fitted(config)
        grouped_by = "Environments" if labelling.has_domains else "Attribute values"
        labels, groups = (
            with_counts(zip(values.names, np.bincount(values.codes), strict=True))
            for values in (labelling.labels, labelling.groups)
        )
        summary = (
            f"{len(table.rows):,} rows of {'×'.join(map(str, fitted.encoder.input_shape))} inputs. "
            f"Labels: {labels}. {grouped_by}: {groups}."
        )
        return Contents(summary, table.notes(config), tuple(fitted.treatments.items()))

    def load(self, config: Task, device: torch.device, observer: Observer) -> Data:
        return self.prepared(config).load(config, device, observer)


def _asks_for_a_draw(config: Task) -> bool:
    return bool(config.train_betas or config.environment_size or config.label_noise)


def _for_size(rows: int) -> dict[str, Any]:
    steps = min(max(PASSES * rows // (3 * BATCH_SIZE), LEAST_STEPS), MOST_STEPS)
    l2 = min(max(L2_TIMES_ROWS / rows, LEAST_L2), MOST_L2)
    return {"batch_size": BATCH_SIZE, "steps": steps, "l2": float(f"{l2:.2g}")}
