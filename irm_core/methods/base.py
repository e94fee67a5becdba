"""What a method is: an objective with no side effects, and optional hooks for the rest."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar

from irm_core.common import InputError
from irm_core.common.lazy import Tensor, torch
from irm_core.common.settings import Range, Search, Setting
from irm_core.datasets.environments import Environment
from irm_core.methods.batch_rule import BatchRule
from irm_core.methods.needs import Need
from irm_core.methods.outputs import Head, Outputs
from irm_core.methods.plan import Config, Plan
from irm_core.models.kinds import Architecture
from irm_core.penalties import MOST_MEMORY, Steady, as_it_is

if TYPE_CHECKING:
    from irm_core.datasets.validation import Validation
    from irm_core.models.network import Network

Parts = tuple[Callable[[Tensor], Tensor], Head]
M = TypeVar("M", bound="Method")

MEMORY_HELP = "The share of the running estimator's average that each step keeps (ρ)."

# What `irm-lab tune` searches, unless a method says otherwise.
OPTIMISER_SEARCH: Mapping[str, Search] = {"lr": Range(1.5e-3, 1e-2), "l2": Range(3e-4, 3e-3)}
PENALTY_SEARCH: Mapping[str, Search] = {
    **OPTIMISER_SEARCH,
    "penalty_weight": Range(3e3, 1e6),
    "warmup": Range(0.3, 0.85, log=False),
}
# A penalty on the head's gradients takes longer to remove the shortcut, so it must start sooner.
HEAD_PENALTY_SEARCH: Mapping[str, Search] = {
    "lr": Range(1.5e-3, 8e-3),
    "l2": Range(3e-4, 1.5e-3),
    "penalty_weight": Range(1e3, 3e4),
    "loss_gain": Range(0.5, 4),
    "warmup": Range(0.15, 0.5, log=False),
}


@dataclass(frozen=True)
class Step:
    """What the objective sees."""

    environments: list[Outputs]
    head: Head
    index: int
    warming_up: bool
    noise: Any = None
    steady: Steady = as_it_is
    """Pass each batch mean through it before squaring, in the same order at every step."""

    def risks(self) -> Tensor:
        return self.each(lambda outputs: outputs.risk)

    def each(self, term: Callable[[Outputs], Tensor]) -> Tensor:
        """A term of the logits for each environment. It gets them stacked, to save operations."""
        terms = [term(stack) for stack in self._stacks]
        return terms[0] if len(terms) == 1 else torch.cat(terms)

    @cached_property
    def _stacks(self) -> list[Outputs]:
        alike = groupby(self.environments, lambda outputs: (len(outputs), outputs.weights is None))
        return [Outputs.stacked(list(neighbours)) for _, neighbours in alike]

    def mean(self, term: Callable[[Outputs], Tensor]) -> Tensor:
        """The mean of a term over the environments."""
        return torch.stack([term(outputs) for outputs in self.environments]).mean(dim=0)


@dataclass(frozen=True)
class Objective:
    """The loop minimises risk + penalty weight × penalty + l2 × ‖weights‖²."""

    risks: Tensor
    penalty: Tensor | None = None
    risk: Tensor | None = None
    """What to minimise in place of the mean of the risks."""
    state: Any = None
    """Handed to `commit`. It must not hold on to the graph."""


@dataclass(frozen=True)
class ParameterGroup:
    """Tensors that share an optimiser."""

    parameters: list[Tensor]
    rate_factor: float = 1.0
    is_weights: bool = True
    """Only weights get the L2 term, SAM's perturbation and LALR's scaling."""


class EarlierPhase(Protocol):
    """Trains on the run's data before the run itself. Nothing of it is scored or stored."""

    def __call__(self, config: Config) -> Network: ...

    def with_method(self, method: type[M], config: Config) -> M:
        """Train a class that need not be registered, and return its instance."""


class Method:
    """Subclass this and write `penalty`. docs/own-method.md describes the other hooks."""

    name: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    source: ClassVar[str] = ""
    colour: ClassVar[str] = ""
    in_paper: ClassVar[bool] = True
    revision: ClassVar[int | str] = 1
    """Raise it when results change, so that stored runs are not reused."""

    penalised: ClassVar[bool] = True
    squares_batch_mean: ClassVar[bool] = False
    """Whether the estimator setting applies."""
    running_estimator: ClassVar[bool] = False
    """Whether its penalty uses `Step.steady`. A plug-in must say so itself, and not inherit it."""
    batch_rule: ClassVar[BatchRule] = BatchRule()
    min_environments: ClassVar[int] = 2
    cost: ClassVar[float] = 1.0
    """The time of a step, relative to IRMv1's. It only feeds estimates."""
    defaults: ClassVar[Mapping[str, Any]] = {}
    search: ClassVar[Mapping[str, Search]] = PENALTY_SEARCH
    scales_with_betas: ClassVar[bool] = True
    """Whether the default penalty weight and length follow the spread of the training β values."""
    needs: ClassVar[tuple[str, ...] | None] = (Need.ENVIRONMENTS, Need.SHIFTED_VALIDATION)
    """What it must be given, its tuning included. None if a plug-in does not say."""

    validation_data: Validation
    """It is there from `example_weights` on."""

    def __init_subclass__(cls) -> None:
        if cls.running_estimator and not hasattr(cls, "memory"):
            memory = Setting(0.0, MEMORY_HELP, high=MOST_MEMORY, optional=True)
            memory.__set_name__(cls, "memory")
            cls.memory = memory  # type: ignore[attr-defined]

    def __init__(self, plan: Plan, network: Network, environments: Sequence[Environment]) -> None:
        self.plan, self.config = plan, plan.config
        self.network, self.environments = network, environments
        self.unbiased = self.config.estimator == "unbiased"
        self.state: Any = None
        self.run_notes: list[str] = []
        """Sentences that are stored with the run, and shown with its result."""
        self.set_up()

    # The objective. It may run twice in a step, and must change nothing.

    def penalty(self, step: Step) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must define penalty or objective.")

    def objective(self, step: Step) -> Objective:
        return Objective(step.risks(), self.penalty(step) if self.penalised else None)

    def parts(self, index: int, noise: Any) -> Parts:
        """The body and the head that this step's batch goes through."""
        return self.network.body, Head(self.network.head.weight, self.network.head.bias)

    # Once a step.

    def turn(self, index: int) -> Sequence[int]:
        """The parameter groups that move in this step."""
        return (0,)

    def noise(self, index: int, sizes: Sequence[int], source: torch.Generator) -> Any:
        """This step's random numbers, drawn from `source`, given each environment's batch size."""
        return None

    def commit(self, state: Any, index: int) -> None:
        """Take on the objective's next state, after the update."""
        self.state = state

    def should_stop(self, steps_done: int) -> bool:
        return False

    # Once a run, or once a checkpoint.

    def set_up(self) -> None:
        """Create extra parameters and the first state, on `self.device`."""

    def parameter_groups(self) -> list[ParameterGroup]:
        return [ParameterGroup(list(self.network.parameters()))]

    def example_weights(self, train: EarlierPhase) -> list[Tensor] | None:
        """A weight for each training example. `train` runs an earlier phase on the same data."""
        return None

    def after_training(self) -> None:
        """Change the model once more, before its last checkpoint."""

    def validation_score(self, model: Network) -> float | None:
        """The method's own measure of a model. If there is one, tuning goes by it."""
        return None

    def model(self) -> Network:
        """The network to score and store."""
        return self.network

    @property
    def device(self) -> torch.device:
        return self.network.head.weight.device

    # Before training.

    @classmethod
    def architecture(cls, plain: Architecture, config: Config, environments: int) -> Architecture:
        return plain

    @classmethod
    def for_environments(cls, defaults: Mapping[str, Any], count: int) -> dict[str, Any]:
        """The defaults that change with this number of training β values."""
        return {}

    @classmethod
    def data_config(cls, config: Config) -> Config:
        """The config whose environments are trained on. Only an oracle changes it."""
        return config

    @classmethod
    def picks_checkpoint(cls, config: Config) -> bool:
        """Whether `validation_score` picks the checkpoint, in place of the rule "last"."""
        return False

    @classmethod
    def has_last_stage(cls) -> bool:
        """Then every checkpoint but the last is of another method, and none can be selected."""
        return cls.after_training is not Method.after_training

    @classmethod
    def revision_with(cls, config: Config) -> int | str:
        """For a change that touches only some settings, so that other runs keep their ids."""
        return cls.revision

    @classmethod
    def compares_environments(cls, config: Config) -> bool:
        """False if a setting lifts `min_environments`."""
        return True

    @classmethod
    def trains_body_apart(cls, config: Config) -> bool:
        """Whether the body is a parameter group of its own, and so must have weights."""
        return False

    @classmethod
    def needs_with(cls, config: Config) -> tuple[str, ...] | None:
        """For a method whose needs depend on its settings."""
        return cls.needs

    @classmethod
    def min_batch_size(cls, config: Config) -> int:
        return 2 if cls.squares_batch_mean and config.estimator == "unbiased" else 1

    @classmethod
    def check(cls, config: Config) -> None:
        """Refuse a config that this method cannot train. Unset fields are None."""
        if config.train_betas is not None and cls.compares_environments(config):
            detail, remedy = f" (β = {config.train_betas[0]:g})", ", or give more training β values"
            cls.check_environments(len(config.train_betas), detail, remedy)
        smallest = cls.min_batch_size(config)
        if isinstance(config.batch_size, int) and config.batch_size < smallest:
            how = f" with the {config.estimator or 'default'} estimator" * cls.squares_batch_mean
            raise InputError(
                f"{cls.name}{how} needs a batch size of at least {smallest}; got "
                f"{config.batch_size}."
            )

    @classmethod
    def check_environments(cls, count: int, detail: str = "", remedy: str = "") -> None:
        if count < cls.min_environments:
            raise InputError(
                f"{cls.name} compares environments, so it needs at least {cls.min_environments} "
                f"training environments; got {count}{detail}. Choose a method that needs only one, "
                f"such as ERM{remedy}."
            )
