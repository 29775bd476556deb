"""Makes `format-1.tar.xz`: a library, a backup and model files, as Trocar 0.1.0 wrote them.

The archive is frozen, and this script is the record of what is in it. It runs only in a checkout
of e5a0260: `python -m tests.released.make_format_1 FOLDER`. Paths under FOLDER are stored.
"""

import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import timm
import torch
from safetensors.torch import save_file

from tests.footage import write_video
from tests.operations import operation
from tests.serving import client_of, finished, serving
from tests.theatre import operation as scope_view
from tests.theatre import operation_clip
from trocar import Library, Span, Timeline
from trocar.library.annotation.editing import Accept, Redo, Undo
from trocar.library.annotation.edits import Mark, Paint

ENCODER = "test_efficientnet"
SHORT = {"backbone": ENCODER, "weights": "untrained", "epochs": "1"}
RECIPES = {
    "phases-paper": SHORT | {"encoder_epochs": "1"},
    "search-paper": SHORT | {"frames": "3", "temporal": "none"},
}


def main(folder):
    recordings, library = folder / "recordings", Library(folder / "library")
    with tempfile.TemporaryDirectory() as scratch:
        torch.manual_seed(0)
        weights = timm.create_model(ENCODER).bfloat16().float().state_dict()  # packs smaller
        save_file(weights, Path(scratch, "weights"))
        library.init(encoder=ENCODER, weights=Path(scratch, "weights"))
        add_cases(library, recordings, scratch=Path(scratch))
        library.train()
        correct(library, scratch=Path(scratch))
        teach(library)
        expected = {"cases": described(library), "models": {}}
        (folder / "models").mkdir()
        for task in ("phases", "search"):
            expected["models"][f"{task}-default"] = exported(library, task, "default", folder)
        other = Library(shutil.copytree(library.path, Path(scratch, "other")))
        for name, settings in RECIPES.items():
            task, recipe = name.split("-")
            other.train(task, recipe=recipe, settings=settings)
            expected["models"][name] = exported(other, task, recipe, folder)
    shutil.rmtree(library.path / "training")  # a cache, and a third of the size
    library.backup(folder / "backup.zip")
    expected["tokens"] = json.loads((library.path / "access.json").read_text())
    (folder / "expected.json").write_text(json.dumps(expected, indent=1))
    with tarfile.open(folder.parent / "format-1.tar.xz", "w:xz", preset=9) as archive:
        for path in sorted(folder.iterdir()):
            archive.add(path, path.name)


def add_cases(library, recordings, *, scratch):
    for seed, name in enumerate(["first", "second", "accepted", "unfinished"]):
        truth = operation(recordings / f"{name}.mp4", seed=seed)
        library.add(recordings / f"{name}.mp4")
        if seed < 2:
            library.set_labels(name, truth)
    library.set_endoscopic(False, cases=["first", "second", "accepted", "unfinished"])
    library.add(operation_clip(recordings / "Müller 1954.mp4", [(3, 5), (14, 16)], duration_s=20))
    paint = scope_view()
    parts = [
        write_video(recordings / f"part{n}.mp4", lambda t, n=n: paint(t + 7 * n), fps=5)
        for n in (1, 2)
    ]
    library.add(parts, case="in parts")
    upload = operation_clip(scratch / "uploaded.mp4", duration_s=6, fps=5)
    with serving(library) as server, client_of(server.owner_url) as owner:
        place = owner.post("/api/uploads?name=uploaded.mp4", content=upload.read_bytes()).json()
        job = finished(owner, owner.post("/api/jobs/add", json={"places": [place]}).json())
        assert job["state"] == "done"


def correct(library, *, scratch):
    library.set_labels("first", [Span(0, 9, "Open"), Span(9, 28, "Dissect")], annotator="B")
    library.set_labels("first", [Span(1, 6, "Grasper"), Span(4, 12, "Hook")], track="tools")
    library.set_labels("second", [Span(0, 28, "Open")])
    library.restore_labels("second")
    library.edit_labels("accepted", edit=Accept())
    library.edit_labels("accepted", edit=Paint(2, 4, "Close"))
    library.edit_labels("accepted", edit=Paint(24, 26, "Open"))
    for step in (Undo(), Undo(), Redo()):
        library.edit_labels("accepted", edit=step)
    library.edit_labels("unfinished", edit=Mark(1, "Open"))
    library.edit_labels("unfinished", edit=Mark(9, "Dissect"))
    (scratch / "in parts.csv").write_text("phase,start,end\nOpen,1,3\nClose,3,7\n")
    library.import_labels(scratch / "in parts.csv")
    library.set_labels("uploaded", [Span(0, 5, "Open")])
    library.clear_labels("uploaded")

    library.correct_outside("Müller 1954", start=8, end=10, outside=True)
    library.correct_outside("Müller 1954", start=12, end=18, outside=False)
    library.set_labels("Müller 1954", [Span(19, 20, "outside")], track="out-of-body", annotator="B")
    library.correct_outside("in parts", start=3.5, end=4.5, outside=True)
    library.learn_outside()


def teach(library):
    library.set_fields("first", {"surgeon": "A", "procedure": "Drawn", "date": "2026-03-01"})
    library.set_fields("Müller 1954", {"surgeon": "B", "remark": "=1+1"})
    library.add_note("first", time=4, text="Shared with trainees", shared=True)
    library.add_note("in parts", time=6, text="In the second part, and private")
    library.collect("Openings", moments=[("second", 0, 8), ("first", 0, 8)])
    library.change_collection("Openings", shared=True)
    library.collect("Private", moments=[("uploaded", 1, 3), ("in parts", 5, 7)])


def described(library):
    return {
        case.name: {
            "duration_s": case.duration_s,
            "alias": {name: alias for alias, name in library.aliases().items()}[case.name],
            "recordings": [path.name for path in library.recordings(case.name)],
            "phases": rows(library.phases(case.name)),
            "history": [
                [one.track, one.annotator, one.saved_at, one.origin, rows(one.timeline)]
                for one in library.label_history(case.name)
            ],
        }
        for case in library.cases()
    }


def exported(library, task, recipe, folder):
    library.export_model(task, folder / "models" / f"{task}-{recipe}.trocar")
    model = next(one for one in library.models() if one.active and one.task == task)
    found = {"id": model.id, "labels": model.labels, "estimate": model.estimate}
    if task == "search":
        hits = library.search("first", start=10, end=14, top=3, within=["second", "accepted"])
        return found | {"hits": [[hit.case, hit.start_s, hit.end_s, hit.score] for hit in hits]}
    return found | {"phases": rows(library.phases("unfinished", predicted=True))}


def rows(timeline: Timeline):
    return [[span.start_s, span.end_s, span.label, span.source] for span in timeline]


if __name__ == "__main__":
    main(Path(sys.argv[1]))
