"""The folds and seeds that a user gives to an evaluation."""

from collections.abc import Callable, Sequence
from pathlib import Path

from trocar.errors import UsageError
from trocar.labels.names import some_of
from trocar.labels.pairing import Pairing
from trocar.labels.split_file import Split, read_splits
from trocar.library.arguments import PathLike, name_pattern, one_or_many
from trocar.library.modelling.courses import courses_of
from trocar.store import Store
from trocar.training import Operation
from trocar.training.splits import Fold, fixed_split

MOST_SEEDS = 100
_LARGEST_SEED = 2**31


class GivenSplit:
    """The split that the user named, by globs or by a file. There may be none."""

    def __init__(
        self,
        store: Store,
        labelled: Sequence[Operation],
        *,
        by: str,
        test: Sequence[str],
        train: Sequence[str],
        file: PathLike | None,
    ) -> None:
        if file is not None and (test or train or by != "operation"):
            raise UsageError("a split file names all the cases, and is not drawn by anything")
        if (train and not test) or (test and by != "operation"):
            raise UsageError("a fixed split names the cases to test, and is not drawn by anything")
        self._store, self._labelled = store, labelled
        self._test, self._train = one_or_many(test), one_or_many(train)
        self._splits = [] if file is None else self._read(Path(file))

    def of_one_procedure(self, procedure: str | None) -> list[Operation]:
        """The labelled operations of the procedure that is named, tested, or the only one."""
        courses = courses_of(self._store, self._labelled, only=procedure)
        tested = self._test or [case for one in self._splits for case in one.test or one.val]
        if len(courses) > 1 and tested:
            pattern = name_pattern(tested)
            courses = [
                c for c in courses if any(pattern.match(op.name) for op in c.operations)
            ] or courses
        if len(courses) > 1:
            listed = ", ".join(course.procedure.name for course in courses)
            raise UsageError(f"name one of the procedures: {listed}", code="which_procedure")
        if not courses[0].operations:
            raise UsageError(f"no case of {procedure} has phase labels", code="needs_labels")
        return list(courses[0].operations)

    def folds(self, operations: Sequence[Operation], on_note: Callable[[str], None]) -> list[Fold]:
        if self._test:
            return [fixed_split(operations, test=self._test, train=self._train)]
        folds = [_fold(split, operations) for split in self._splits]
        used = {operation for fold in folds for operation in (*fold.train, *fold.test)}
        if folds and (idle := [op.name for op in operations if op not in used]):
            on_note(
                f"Neither trained on nor tested, being in val or not in the split: {some_of(idle)}"
            )
        return folds

    def _read(self, file: Path) -> list[Split]:
        """A case that cannot be used is refused, since a split without it is another benchmark."""
        pairing = Pairing(case.name for case in self._store.cases)
        labelled = {operation.name for operation in self._labelled}

        def case_of(name: str) -> str:
            if (case := pairing.of_name(name)) not in labelled:
                raise UsageError(f"{case} has no phase labels")
            return case

        return read_splits(file, case_of)


def require_tested_once(folds: Sequence[Fold]) -> None:
    """The folds of phases are scored together, with one prediction for each case."""
    tested_in: dict[str, Fold] = {}
    for fold in folds:
        for operation in fold.test:
            if (first := tested_in.setdefault(operation.name, fold)) is not fold:
                raise UsageError(
                    f"{operation.name} is tested in both {first.name} and {fold.name}; "
                    "evaluate such folds one at a time"
                )


def seeds_from(first: int, seeds: int | Sequence[int]) -> list[int]:
    """The seeds of a list, or so many from the `first` on."""
    count = seeds if isinstance(seeds, int) else len(seeds)
    if not 1 <= count <= MOST_SEEDS:
        raise UsageError(f"there are from 1 to {MOST_SEEDS} seeds, not {count}")
    listed = list(range(first, first + count) if isinstance(seeds, int) else map(int, seeds))
    if len(set(listed)) < count or not all(0 <= seed <= _LARGEST_SEED for seed in listed):
        raise UsageError(f"seeds are different numbers from 0 to {_LARGEST_SEED}, not {listed}")
    return listed


def _fold(split: Split, operations: Sequence[Operation]) -> Fold:
    """Validation cases are tested where there are no test cases, and are never trained on."""
    named = {*split.train, *split.val, *split.test}
    if foreign := sorted(named - {operation.name for operation in operations}):
        raise UsageError(f"the split has cases of another procedure: {some_of(foreign)}")
    trained = set(split.train) or {operation.name for operation in operations} - named
    if not trained:
        raise UsageError("a split needs a labelled case to train on, and another to test on")
    train, test = (
        tuple(operation for operation in operations if operation.name in side)
        for side in (trained, set(split.test or split.val))
    )
    return Fold(f"fold {split.name}" if split.name.isdecimal() else split.name, train, test)
