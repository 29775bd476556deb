"""The `Library` class: the one place where the verbs are bound to a folder.

A verb is a plain function whose first argument is the `Store`.
"""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

import platformdirs

from trocar.library import (
    aliases,
    arrays,
    checking,
    demo_cases,
    holders,
    listing,
    live,
    phases,
    procedures,
    removing,
    retention,
    timelines,
)
from trocar.library.accounts import users
from trocar.library.annotation import (
    apart,
    case_fields,
    editing,
    exporting,
    history,
    importing,
    labelling,
    renaming,
    reviewing,
    teaching,
)
from trocar.library.arguments import PathLike
from trocar.library.audit import reading
from trocar.library.audit.calls import logged_call
from trocar.library.audit.rules import rule_of
from trocar.library.backups import restoring, saving
from trocar.library.clips import clipping
from trocar.library.cohorts import comparing, reporting
from trocar.library.intake import adding, splitting
from trocar.library.modelling import encoders, evaluating, managing, training
from trocar.library.presence import tags, tracks
from trocar.library.privacy import case_boxes, hiding, thumbnails
from trocar.library.search import by_name, searching
from trocar.progress import Progress, silent
from trocar.store import Store

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _verb(
    function: Callable[Concatenate[Store, Arguments], Result],
) -> Callable[Concatenate["Library", Arguments], Result]:
    """A method that calls a function on the library's store, with its signature and docstring.

    It logs the call by the verb's audit rule. Verbs call each other's functions, so log only once.
    """
    signature, rule = inspect.signature(function), rule_of(function.__name__)

    @wraps(function)
    def method(self: "Library", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        if rule is None:
            return function(self.store, *args, **kwargs)
        return logged_call(function, rule, signature.bind(self.store, *args, **kwargs))

    _, *parameters = signature.parameters.values()
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    vars(method)["__signature__"] = signature.replace(parameters=[own, *parameters])  # for `help`
    method.__module__, method.__qualname__ = __name__, f"Library.{function.__name__}"
    return method


class Library:
    """A folder of indexed operations. One object may be shared between threads."""

    def __init__(self, path: PathLike | None = None) -> None:
        """The library at `path`, else at $TROCAR_LIBRARY, else in the user's data directory.

        Nothing is read or made until a verb needs it.
        """
        path = path or os.environ.get("TROCAR_LIBRARY")
        path = path or platformdirs.user_data_path("trocar") / "library"
        self.path = Path(path).expanduser().absolute()
        self.store = Store(self.path)

    @property
    def exists(self) -> bool:
        return self.store.exists

    def demo(self, *, here: bool = False, progress: Progress = silent) -> Self:
        """Fill this library with drawn operations, and return the library that holds them.

        For the default library, which is for real cases, that is a `demo` folder beside it,
        unless `here`.
        """
        folder = demo_cases.demo(self.store, here=here, progress=progress)
        return self if folder == self.path else type(self)(folder)

    # The library and its cases
    init = _verb(adding.init)
    add = _verb(adding.add)
    watch = _verb(adding.watch)
    split = _verb(splitting.split)
    cases = _verb(listing.cases)
    case = _verb(listing.case)
    recordings = _verb(listing.recordings)
    rename_case = _verb(renaming.rename_case)
    remove = _verb(removing.remove)
    check = _verb(checking.check)
    backup = _verb(saving.backup)
    restore = _verb(restoring.restore)

    # The audit log, consent and retention
    audit = _verb(reading.audit)
    export_audit = _verb(reading.export_audit)
    encode_audit = _verb(reading.encode_audit)
    holders = _verb(holders.holders)
    withdrawn_cases = _verb(removing.withdrawn_cases)
    lift_withdrawal = _verb(removing.lift_withdrawal)
    set_retention = _verb(retention.set_retention)
    remove_due = _verb(retention.remove_due)
    retention = _verb(retention.retention)

    # Search
    search = _verb(searching.search)
    find = _verb(by_name.find)

    # Labels, fields, notes and collections
    import_labels = _verb(importing.import_labels)
    labels = _verb(labelling.labels)
    label_names = _verb(labelling.label_names)
    set_labels = _verb(labelling.set_labels)
    clear_labels = _verb(labelling.clear_labels)
    label_history = _verb(labelling.label_history)
    label_authors = _verb(history.label_authors)
    case_history = _verb(history.case_history)
    agreement = _verb(apart.agreement)
    restore_labels = _verb(labelling.restore_labels)
    choose_reference = _verb(labelling.choose_reference)
    rename_label = _verb(renaming.rename_label)
    label_sets = _verb(exporting.label_sets)
    export_labels = _verb(exporting.export_labels)
    encode_labels = _verb(exporting.encode_labels)
    edit_state = _verb(editing.edit_state)
    edit_labels = _verb(editing.edit_labels)
    doubts = _verb(reviewing.doubts)
    review_queue = _verb(reviewing.review_queue)
    fields = _verb(case_fields.fields)
    set_fields = _verb(case_fields.set_fields)
    import_fields = _verb(case_fields.import_fields)
    notes = _verb(teaching.notes)
    add_note = _verb(teaching.add_note)
    edit_note = _verb(teaching.edit_note)
    share_note = _verb(teaching.share_note)
    remove_note = _verb(teaching.remove_note)
    collections = _verb(teaching.collections)
    collection = _verb(teaching.collection)
    collect = _verb(teaching.collect)
    change_collection = _verb(teaching.change_collection)
    remove_collection = _verb(teaching.remove_collection)

    # Models and their results
    train = _verb(training.train)
    models = _verb(managing.models)
    use_model = _verb(managing.use_model)
    use_encoder = _verb(encoders.use_encoder)
    export_model = _verb(managing.export_model)
    import_model = _verb(managing.import_model)
    remove_model = _verb(managing.remove_model)
    resample = _verb(managing.resample)
    evaluate_phases = _verb(evaluating.evaluate_phases)
    evaluate_search = _verb(evaluating.evaluate_search)
    phases = _verb(phases.phases)
    live = _verb(live.live)

    # Arrays
    features = _verb(arrays.features)
    descriptors = _verb(arrays.descriptors)
    probabilities = _verb(arrays.probabilities)
    encode_arrays = _verb(arrays.encode_arrays)

    # Procedures
    procedure = _verb(procedures.procedure)
    unrecognised = _verb(procedures.unrecognised)
    name_procedure = _verb(procedures.name_procedure)
    procedures = _verb(procedures.procedures)

    # Tools, events and tags
    presence = _verb(tracks.presence)
    teach_tag = _verb(tags.teach_tag)
    remove_tag = _verb(tags.remove_tag)
    tags = _verb(tags.tags)

    # Comparing cases
    timelines = _verb(timelines.timelines)
    aliases = _verb(aliases.aliases)
    cohort = _verb(comparing.cohort)
    compare = _verb(comparing.compare)
    in_step = _verb(comparing.in_step)
    report = _verb(reporting.report)
    encode_report = _verb(reporting.encode_report)

    # Users of the web app
    add_user = _verb(users.add_user)
    set_role = _verb(users.set_role)
    remove_user = _verb(users.remove_user)
    users = _verb(users.users)

    # Privacy and clips
    privacy = _verb(hiding.privacy)
    privacy_of_all = _verb(hiding.privacy_of_all)
    correct_outside = _verb(hiding.correct_outside)
    learn_outside = _verb(hiding.learn_outside)
    set_endoscopic = _verb(hiding.set_endoscopic)
    thumbnail = _verb(thumbnails.thumbnail)
    boxes = _verb(case_boxes.boxes)
    draw_box = _verb(case_boxes.draw_box)
    set_box = _verb(case_boxes.set_box)
    clip = _verb(clipping.clip)
    reel = _verb(clipping.reel)
    clip_collection = _verb(clipping.clip_collection)
    piece = _verb(clipping.piece)
    playable_file = _verb(clipping.playable_file)
