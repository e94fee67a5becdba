"""Plain models that a method has to beat. scikit-learn fits them, in training/baselines.py."""

from typing import ClassVar

from irm_core import datasets
from irm_core.common import InputError
from irm_core.datasets.table import TableDataset
from irm_core.methods.base import Method
from irm_core.methods.needs import Need
from irm_core.methods.plan import Config
from irm_core.models.kinds import NETWORKS


class Baseline(Method):
    """It is fitted in one go, so it has no network, no steps and nothing to tune."""

    in_paper = False
    penalised = False
    min_environments = 1
    needs: ClassVar[tuple[str, ...] | None] = ()
    takes_features: ClassVar[bool] = True
    """Whether a backbone's features of pictures may stand in for a table's columns."""

    @classmethod
    def check(cls, config: Config) -> None:
        dataset = datasets.get(config.dataset)
        has_features = cls.takes_features and NETWORKS[dataset.networks[0]].frozen
        if not (has_features or isinstance(dataset, TableDataset)):
            features = ", or on a backbone's features of photographs" * cls.takes_features
            raise InputError(
                f"{cls.name} is fitted on a table's columns{features}, and not on {dataset.name}."
            )


class Majority(Baseline):
    name = "majority"
    title = "Commonest label"
    summary = "Always answers with the label that is commonest in training."
    colour = "#A6A08F"


class Logistic(Baseline):
    name = "logistic"
    title = "Logistic regression"
    summary = "A weighted sum of the columns, with scikit-learn's default L2 penalty."
    colour = "#5B8DB8"


class Boosting(Baseline):
    name = "boosting"
    title = "Boosted trees"
    summary = "scikit-learn's histogram gradient boosting, with its default settings."
    colour = "#B5835A"


class Stable(Baseline):
    name = "stable"
    title = "Stable logistic"
    summary = "Logistic regression without the columns whose link to the label changes."
    colour = "#4FA37F"
    needs = (Need.ENVIRONMENTS,)
    min_environments = 2
    takes_features = False


BASELINES: dict[str, type[Method]] = {
    baseline.name: baseline for baseline in (Logistic, Majority, Boosting, Stable)
}
