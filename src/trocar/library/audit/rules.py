"""What the audit log records of each verb of `Library`. A test fails if a verb has no rule.

A detail is fixed words: nothing that was typed, and no name of a case or a file, gets into it.
"""

from contextlib import suppress
from dataclasses import replace

from trocar.errors import TrocarError
from trocar.labels.names import OUTSIDE_TRACK, name_key
from trocar.library.audit.calls import Arguments, Entry, Rule
from trocar.store import Store, collections, notes

UNLOGGED = None  # it reads lists, settings or figures, and shows no picture
LOGS_ITSELF = None  # it may be stopped half way, or its words or cases go by what it finds
PICTURES_IN_A_VIEWING = 32  # fewer are a list's thumbnails, or a search's hits

_VIEWING = Entry("view", "opened the case")
_COMPARING = Entry("view", "compared cases")
_CLIP = Entry("export", "exported a clip")
_ARRAYS = Entry("export", "read the case as arrays")
_LOG_FILE = Entry("export", "exported the audit log", subjects=())


def _on_labels(entry: Entry) -> Rule:
    """A change of the out-of-body track changes what viewers see, whichever verb makes it."""

    def rule(store: Store, given: Arguments) -> Entry | None:
        if given.get("dry_run"):
            return None
        if name_key(given.get("track") or "") == name_key(OUTSIDE_TRACK):
            return replace(entry, action="access", detail="changed which stretches are hidden")
        return entry

    return rule


def _access_by(
    argument: str, details: dict[bool | None, str], otherwise: Entry | None = None
) -> Rule:
    """A change of access whose detail goes by one argument. None stands for its absence too."""

    def rule(store: Store, given: Arguments) -> Entry | None:
        value = given.get(argument)
        detail = details.get(None if value is None else bool(value))
        return Entry("access", detail) if detail else otherwise

    return rule


def _search(store: Store, given: Arguments) -> Entry:
    if given.get("sheet"):
        return Entry("export", "exported a sheet of hits", list, subjects=("query",))
    return Entry("search", "searched by example", subjects=("query",))


def _collect(store: Store, given: Arguments) -> Entry:
    with suppress(TrocarError):  # the collection is new
        if collections.get(store, given["collection"]).shared:
            return Entry("access", "added to a shared collection", subjects=("moments",))
    return Entry("edit", "added to a collection", subjects=("moments",))


def _edit_note(store: Store, given: Arguments) -> Entry:
    """New words in a shared note reach viewers, so they are logged as sharing is."""
    was_shared, shared = notes.with_id(store, given["note_id"]).shared, given.get("shared")
    if shared or (was_shared and shared is None):
        return Entry("access", "edited a shared note" if was_shared else "edited and shared a note")
    if was_shared:
        return Entry("access", "edited a note, and stopped sharing it")
    return Entry("edit", "edited a note")


def _notes(store: Store, given: Arguments) -> Entry | None:
    return Entry("search", "searched the notes") if given.get("words") else None


RULES: dict[str, Rule] = {
    # The library and its cases
    "init": UNLOGGED,
    "demo": LOGS_ITSELF,
    "add": LOGS_ITSELF,
    "watch": LOGS_ITSELF,
    "split": Entry("edit", "undid a join", list),
    "cases": UNLOGGED,
    "case": UNLOGGED,
    "recordings": UNLOGGED,
    "remove": LOGS_ITSELF,
    "check": UNLOGGED,
    "backup": LOGS_ITSELF,
    "restore": Entry("add", "restored a backup", lambda restored: restored.cases),
    "rename_case": Entry("edit", "renamed the case"),
    # The audit log, consent and retention
    "holders": UNLOGGED,
    "withdrawn_cases": UNLOGGED,
    "lift_withdrawal": LOGS_ITSELF,
    "retention": UNLOGGED,
    "set_retention": LOGS_ITSELF,
    "remove_due": LOGS_ITSELF,
    "audit": UNLOGGED,
    "export_audit": _LOG_FILE,
    "encode_audit": _LOG_FILE,
    # Users
    "users": UNLOGGED,
    "add_user": LOGS_ITSELF,
    "set_role": LOGS_ITSELF,
    "remove_user": LOGS_ITSELF,
    # Arrays
    "features": _ARRAYS,
    "descriptors": _ARRAYS,
    "probabilities": _ARRAYS,
    "encode_arrays": _ARRAYS,
    # Search
    "search": _search,
    "find": Entry("search", "searched by name"),
    # Labels, fields, notes and collections
    "import_labels": _on_labels(Entry("edit", "imported labels", lambda report: report.imported)),
    "labels": _VIEWING,
    "label_names": UNLOGGED,
    "set_labels": _on_labels(Entry("edit", "replaced labels")),
    "clear_labels": _on_labels(Entry("edit", "cleared labels")),
    "label_history": _VIEWING,
    "label_authors": UNLOGGED,
    "case_history": _VIEWING,
    "agreement": _VIEWING,
    "restore_labels": _on_labels(Entry("edit", "restored earlier labels")),
    "choose_reference": _on_labels(Entry("edit", "chose whose labels count")),
    "rename_label": _on_labels(Entry("edit", "renamed a label", list)),
    "label_sets": Entry("view", "read labels", list),
    "export_labels": LOGS_ITSELF,
    "encode_labels": LOGS_ITSELF,
    "edit_state": _VIEWING,
    "edit_labels": _on_labels(Entry("edit", "edited labels")),
    "doubts": _VIEWING,
    "review_queue": UNLOGGED,
    "fields": UNLOGGED,
    "set_fields": Entry("edit", "changed fields"),
    "import_fields": _on_labels(Entry("edit", "imported fields", lambda report: report.cases)),
    "notes": _notes,
    "add_note": _access_by("shared", {True: "wrote a shared note"}, Entry("edit", "wrote a note")),
    "edit_note": _edit_note,
    "share_note": _access_by(
        "shared", {True: "shared a note", None: "shared a note", False: "stopped sharing a note"}
    ),
    "remove_note": Entry("remove", "removed a note"),
    "collections": UNLOGGED,
    "collection": UNLOGGED,
    "collect": _collect,
    "change_collection": _access_by(
        "shared",
        {True: "shared a collection", False: "stopped sharing a collection"},
        Entry("edit", "changed a collection"),
    ),
    "remove_collection": Entry("remove", "removed a collection"),
    # Models and their results
    "train": Entry("train", "trained models"),
    "models": UNLOGGED,
    "use_model": Entry("train", "switched to another model"),
    "use_encoder": Entry("train", "switched to another encoder"),
    "export_model": LOGS_ITSELF,
    "import_model": Entry("train", "imported a model"),
    "remove_model": Entry("remove", "removed a model"),
    "resample": Entry("edit", "changed the library's rate"),
    "evaluate_phases": Entry("train", "evaluated the model for phases"),
    "evaluate_search": Entry("train", "evaluated the model for search"),
    "phases": _VIEWING,
    "live": Entry("view", "followed an operation live"),
    # Procedures
    "procedure": UNLOGGED,
    "unrecognised": UNLOGGED,
    "name_procedure": Entry("edit", "named the procedure"),
    "procedures": UNLOGGED,
    # Tools, events and tags
    "presence": _VIEWING,
    "teach_tag": Entry("edit", "taught a tag"),
    "remove_tag": Entry("remove", "removed a tag"),
    "tags": UNLOGGED,
    # Comparing cases
    "timelines": UNLOGGED,
    "aliases": Entry("view", "looked up the names behind aliases"),
    "cohort": _COMPARING,
    "compare": _COMPARING,
    "in_step": _COMPARING,
    "report": LOGS_ITSELF,
    "encode_report": LOGS_ITSELF,
    # Privacy and clips
    "privacy": UNLOGGED,
    "privacy_of_all": UNLOGGED,
    "correct_outside": _access_by(
        "outside",
        {True: "hid a stretch", False: "showed a stretch", None: "left a stretch to the detector"},
    ),
    "learn_outside": Entry("access", "had the out-of-body detector judge again", list),
    "set_endoscopic": _access_by(
        "endoscopic",
        {
            True: "switched the out-of-body detector on",
            False: "switched the out-of-body detector off",
            None: "put the out-of-body detector back to its default",
        },
    ),
    "thumbnail": replace(_VIEWING, after=PICTURES_IN_A_VIEWING),
    "boxes": UNLOGGED,
    "draw_box": Entry("access", "covered part of the picture"),
    "set_box": _access_by(
        "hides", {True: "covered part of the picture", False: "uncovered part of the picture"}
    ),
    "clip": _CLIP,
    "reel": _CLIP,
    "clip_collection": _CLIP,
    "piece": _VIEWING,
    "playable_file": _VIEWING,
}


def rule_of(verb: str) -> Rule:
    """A verb that lacks a rule is logged all the same, as an edit."""
    return RULES.get(verb, Entry("edit", verb.replace("_", " ")))
