"""A trained model as a PyTorch module, for use in somebody's own script."""

from pathlib import Path
from typing import TYPE_CHECKING

from trocar.errors import InputError
from trocar.files import scratch_folder
from trocar.library.arguments import PathLike
from trocar.library.modelling.managing import model_entry
from trocar.tasks.registry import TASKS
from trocar.training import Model
from trocar.training.model_file import read_model

if TYPE_CHECKING:
    from trocar.library.verbs import Library
    from trocar.training.modules import TrainedModule


def load_module(model: PathLike | int, *, library: "Library | None" = None) -> "TrainedModule":
    """The model in an exported file, or a `library`'s, named by number, id or task.

    The module is on the CPU, in evaluation mode. Its `network` is the paper's for a paper's
    recipe. Other recipes give their `encoder` alone.
    """
    if library is not None:
        store = library.store
        return _module(store.models.load(model_entry(store, str(model)).id))
    if not (file := Path(str(model))).is_file():
        raise InputError(f"{file}: there is no such file; for a library's model, pass `library`")
    with scratch_folder() as folder:
        return _module(read_model(file, scratch=folder, tasks=TASKS, known={}))


def _module(model: Model) -> "TrainedModule":
    from trocar.encoder.network import Network
    from trocar.training.modules import TrainedModule

    network = TASKS[model.task].recipe(model.recipe).network(model)
    return TrainedModule(Network.of(model.encoder), network, model.metadata.labels).eval()
