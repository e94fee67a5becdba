"""From a config to a stored run."""

from datetime import UTC, datetime

from irm_core.common import IrmLabError, devices
from irm_core.config import RunConfig, readiness
from irm_core.progress import Cancelled, Observer, ignore
from irm_core.runs import Store
from irm_core.runs.run import Run, current_revisions, rounding_note, run_id
from irm_core.training.placing import check_step, device_for
from irm_core.training.recounting import with_cells


def train(
    config: RunConfig,
    *,
    device: str = "auto",
    store: Store | None = None,
    observer: Observer = ignore,
) -> Run:
    """Train and store the run, or return it from the store if it is there.

    `observer` is called with a Progress several times a second, and may raise Cancelled.
    """
    config, store = config.resolve(), store or Store()
    devices.check_present(device)
    identifier = run_id(config)
    try:
        if stored := store.reusable(identifier):
            return with_cells(stored, device, observer)
        store.check_writable()
        return _train_and_store(identifier, config, device, store, observer)
    except Cancelled:
        return Run.cancelled(identifier, config)
    except (RuntimeError, MemoryError) as error:
        if not devices.is_out_of_memory(error):
            raise
        raise IrmLabError(
            f"Ran out of memory on {device_for(config, device).device} with batch size "
            f"{config.batch_size} and the {config.network} network. Try a smaller batch size or "
            "network, bfloat16 precision, or another device."
        ) from error


def _train_and_store(
    identifier: str, config: RunConfig, device_name: str, store: Store, observer: Observer
) -> Run:
    from irm_core.datasets.images.loading import ending_loaders
    from irm_core.models import building
    from irm_core.training.loop import fit, load_data
    from irm_core.training.scoring import marks

    readiness.plan_of(config)
    choice = device_for(config, device_name)
    device = choice.device
    check_step(config, device)
    data = load_data(config, device, observer)
    with ending_loaders():
        result = fit(config, data, device, scored_on=data.test, observer=observer)
        rows = marks(result.model, data.test) if result.model else None
    notes = [result.message, rounding_note(config.train_betas, data.drawn_betas), *data.notes]
    run = Run(
        id=identifier,
        status="finished" if result.selected else "diverged",
        config=config,
        score=result.selected.score if result.selected else None,
        message=" ".join(filter(None, notes)),
        steps=result.steps,
        epochs=result.steps / result.plan.steps_per_epoch,
        penalty_starts=result.plan.penalty_starts,
        selected_step=result.selected.step if result.selected else None,
        train_seconds=result.seconds,
        created=datetime.now(UTC).isoformat(timespec="milliseconds"),
        drawn_betas=data.drawn_betas,
        pixel_range=data.pixel_range,
        revisions=current_revisions(config),
        architecture=result.architecture.to_dict(),
        machine=choice.describe(),
    )
    weights = building.serialise(result.model, data.scaling, data.encoder) if result.model else None
    return store.save(run, result.history, weights, rows)
