"""Whatever people do, a hide ends only by a show of that stretch, and no label changes case.

The model follows pictures, not cases: a cell is half a second of one recording.
"""

import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.footage import write_video
from tests.labelled import saved
from tests.theatre import operation
from trocar import Library, Span, Timeline, UsageError
from trocar.library.annotation.edit_kinds import Mark, Paint, Redo, Undo

TRACK = "out-of-body"
PARTS = ["part1.mp4", "part2.mp4", "part3.mp4"]
CELL_S, CELLS_A_PART = 0.5, 8

parts = st.sampled_from(PARTS)
stretches = st.tuples(parts, st.integers(0, CELLS_A_PART - 1), st.integers(1, 6))
annotators = st.sampled_from([None, "A", "B"])
tracks = st.sampled_from([TRACK, "phase"])


class Histories(RuleBasedStateMachine):
    def __init__(self, start, recordings, scratch, hidden):
        super().__init__()
        self.folder, self.recordings = Path(mkdtemp(dir=scratch)), recordings
        self.library = Library(shutil.copytree(start, self.folder / "library"))
        self.hidden = set(hidden)
        self.acts = [set(hidden)]  # the cells of each hide or show, which undo or redo may act on
        self.backups = []
        self.numbers = count()
        self.ever_labelled = self.labelled()

    def teardown(self):
        shutil.rmtree(self.folder)

    def cases(self):
        """By the name of each case that is made of PARTS, its cells in order."""
        found = {}
        for case in self.library.cases():
            names = [path.name for path in self.library.recordings(case.name)]
            if names[0] in PARTS:
                found[case.name] = [(name, at) for name in names for at in range(CELLS_A_PART)]
        return found

    def case_of(self, part):
        return next((name, cells) for name, cells in self.cases().items() if (part, 0) in cells)

    def place(self, stretch):
        """The case, times and cells of a stretch. It may run on into the next part."""
        part, first, length = stretch
        case, cells = self.case_of(part)
        first = cells.index((part, first))
        chosen = cells[first : first + length]
        return case, first * CELL_S, (first + len(chosen)) * CELL_S, set(chosen)

    def labelled(self):
        """Each cell with its labels and open marks, in anybody's set of phases."""
        found = set()
        for case, cells in self.cases().items():
            history = self.library.label_history(case)
            for one in {one.annotator: one for one in history if one.track == "phase"}.values():
                theirs = Timeline(span for span in one.timeline if span.source == "person")
                found |= {(cells[int(at_s / CELL_S)], label) for at_s, label in one.marks}
                found |= {
                    (cell, label)
                    for at, cell in enumerate(cells)
                    if (label := theirs.label_at((at + 0.5) * CELL_S))
                }
        return found

    def hidden_now(self):
        privacy = self.library.privacy_of_all()
        return {
            cell
            for case, cells in self.cases().items()
            for at, cell in enumerate(cells)
            if privacy[case].hides((at + 0.5) * CELL_S)
        }

    def new_label(self, cells):
        label = f"Step {next(self.numbers)}"
        self.ever_labelled |= {(cell, label) for cell in cells}
        return label

    def import_row(self, case, row, **options):
        file = saved(self.folder / "labels.csv", f"label,start,end,source\n{row}")
        assert self.library.import_labels(file, case=case, **options).failures == []

    @rule(stretch=stretches, outside=st.sampled_from([True, True, False, None]))
    def correct(self, stretch, outside):
        case, start_s, end_s, cells = self.place(stretch)
        self.library.correct_outside(case, start=start_s, end=end_s, outside=outside)
        self.hidden = self.hidden | cells if outside else self.hidden - cells
        self.acts.append(cells)

    @rule(
        stretch=stretches,
        label=st.sampled_from(["outside", "face", "inside"]),
        source=st.sampled_from(["person", "model"]),
        annotator=annotators,
        by_file=st.booleans(),
    )
    def give_corrections(self, stretch, label, source, annotator, by_file):
        case, start_s, end_s, cells = self.place(stretch)
        is_hide = label != "inside" and source == "person"
        if by_file:
            row = f"{label},{start_s},{end_s},{source}"
            self.import_row(case, row, track=TRACK, annotator=annotator)
        else:
            span = Span(start_s, end_s, label, source=source)
            self.library.set_labels(case, [span], track=TRACK, annotator=annotator)
        if is_hide:
            self.hidden |= cells
            self.acts.append(cells)

    @rule(stretch=stretches, how=st.sampled_from(["paint", "mark", "file"]), annotator=annotators)
    def label_a_phase(self, stretch, how, annotator):
        case, start_s, end_s, cells = self.place(stretch)
        if how == "file":
            row = f"{self.new_label(cells)},{start_s},{end_s},person"
            self.import_row(case, row, annotator=annotator)
        elif how == "paint":
            self.library.edit_labels(case, edit=Paint(start_s, end_s, self.new_label(cells)))
        else:  # it may end an earlier mark, anywhere in this case
            self.library.edit_labels(case, edit=Mark(start_s, self.new_label(cells)))
            own = self.cases()[case]
            self.ever_labelled |= {entry for entry in self.labelled() if entry[0] in own}

    @rule(part=parts, track=tracks, annotator=annotators, revision=st.integers(1, 6))
    def go_back_or_clear(self, part, track, annotator, revision):
        case, library = self.case_of(part)[0], self.library
        for change in (
            lambda: library.choose_reference(case, annotator=annotator or "", track=track),
            lambda: library.clear_labels(case, track=track, annotator=annotator),
            lambda: library.restore_labels(case, revision=revision),
        ):
            with suppress(UsageError):  # there may be no such set or revision
                change()
            self.every_hide_applies()

    @rule(part=parts, step=st.sampled_from([Undo(), Undo(), Redo()]))
    def step(self, part, step):
        with suppress(UsageError):
            self.library.edit_labels(self.case_of(part)[0], edit=step)
        ended = self.hidden - self.hidden_now()
        assert any(ended <= cells for cells in self.acts)
        # A model's hide may still cover what is taken back.
        self.hidden &= self.hidden_by_people()

    def hidden_by_people(self):
        found = set()
        for case, cells in self.cases().items():
            for span in self.library.privacy(case).corrections:
                if span.source == "person" and span.label != "inside":
                    found |= set(cells[round(span.start_s / CELL_S) : round(span.end_s / CELL_S)])
        return found

    @rule(names=st.permutations(["outside", "inside", "face"]))
    def rename(self, names):
        with suppress(UsageError):
            self.library.rename_label(names[0], to=names[1])

    @rule(part=parts)
    def import_a_theatre_list(self, part):
        text = f"case,Endoscopic\n{self.case_of(part)[0]},No"
        self.library.import_fields(saved(self.folder / "list.csv", text))

    @precondition(lambda self: len(self.cases()) > 1)
    @rule(order=st.permutations(range(len(PARTS))))
    def join(self, order):
        cases, before = list(self.cases()), self.labelled()
        chosen = [cases[at] for at in order if at < len(cases)][:2]
        files = [path for case in chosen for path in self.library.recordings(case)]
        (outcome,) = self.library.add(files, case=f"joined {next(self.numbers)}")
        assert outcome.status == "joined"
        assert self.labelled() == before

    @precondition(lambda self: len(self.cases()) < len(PARTS))
    @rule()
    def undo_a_join(self):
        cases, before = self.cases(), self.labelled()
        assert len(self.library.split(max(cases, key=lambda name: len(cases[name])))) > 1
        assert self.labelled() == before

    @rule()
    def back_up(self):
        self.backups.append(self.folder / f"backup-{next(self.numbers)}.zip")
        self.library.backup(self.backups[-1])

    @precondition(lambda self: self.backups)
    @rule(is_oldest=st.booleans())
    def restore(self, is_oldest):
        before = self.labelled()
        self.library.restore(self.backups[0 if is_oldest else -1])
        assert self.labelled() >= before

    @rule(stretch=stretches)
    def restore_onto_a_case_with_other_hides(self, stretch):
        case, before = self.case_of(stretch[0])[0], self.labelled()
        files = self.library.recordings(case)
        self.back_up()
        self.library.remove(case, with_labels=True)
        self.library.add(files, case=case)
        self.correct(stretch, outside=True)
        self.library.restore(self.backups[-1])
        assert self.labelled() == before

    @invariant()
    def every_hide_applies(self):
        assert self.hidden <= self.hidden_now()

    @invariant()
    def the_detector_stays_on(self):
        privacy = self.library.privacy_of_all()
        assert all(privacy[case].is_endoscopic for case in self.cases())

    @invariant()
    def labels_stay_with_their_pictures(self):
        assert self.labelled() <= self.ever_labelled


@pytest.mark.parametrize("start", ["new", "format 1"])
def test_any_history_keeps_hides_and_labels(start, released, make_library, tmp_path):
    recordings, paint = released / "recordings", operation()
    write_video(recordings / PARTS[2], lambda time_s: paint(time_s + 21), fps=5)
    if start == "new":
        library, hidden = make_library(tmp_path / "new"), []
    else:
        library, hidden = Library(released / "library"), [(PARTS[0], 7), (PARTS[1], 0)]
        for case in library.cases():  # the others would only slow each backup and restore
            if case.name != "in parts":
                library.remove(case.name, with_labels=True)
    library.add([recordings / part for part in PARTS])
    run_state_machine_as_test(
        lambda: Histories(library.path, recordings, tmp_path, hidden),
        settings=settings(
            max_examples=6, stateful_step_count=25, suppress_health_check=list(HealthCheck)
        ),
    )
