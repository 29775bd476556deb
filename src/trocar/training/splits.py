"""Train/test splits. An operation is never on both sides."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from trocar.errors import UsageError
from trocar.training.operation import Operation


@dataclass(frozen=True)
class Fold:
    """One named train/test split."""

    name: str
    train: tuple[Operation, ...]
    test: tuple[Operation, ...]


def cross_validation(
    operations: Sequence[Operation], *, by: str | None = None, folds: int | None = None
) -> list[Fold]:
    """Leave out each operation, or each value of the field `by`, in turn.

    With more groups than `folds`, the groups are assigned to folds round-robin by name.
    """
    if folds is not None and folds < 2:
        raise UsageError(f"cross-validation needs 2 folds or more, not {folds}")
    groups = grouped(operations, by=by)
    names = list(groups)
    count = min(folds or len(names), len(names))
    members = [names[first::count] for first in range(count)]
    return [
        holding_out(
            member[0] if len(member) == 1 else f"fold {number}",
            operations,
            {operation for name in member for operation in groups[name]},
        )
        for number, member in enumerate(members, 1)
    ]


def grouped(operations: Sequence[Operation], *, by: str | None) -> dict[str, list[Operation]]:
    """Operations by name, or by the value of the field `by`. Raises with under two groups."""
    groups: dict[str, list[Operation]] = {}
    for operation in operations:
        groups.setdefault(_group(operation, by), []).append(operation)
    if len(groups) < 2:
        kinds = "labelled operations" if by is None else f"values of {by!r}"
        raise UsageError(f"cross-validation needs 2 {kinds} or more, and there are {len(groups)}")
    return {name: groups[name] for name in sorted(groups)}


def holding_out(name: str, operations: Sequence[Operation], tested: set[Operation]) -> Fold:
    return Fold(
        name,
        tuple(operation for operation in operations if operation not in tested),
        tuple(operation for operation in operations if operation in tested),
    )


def fixed_split(
    operations: Sequence[Operation], *, test: Sequence[str], train: Sequence[str] = ()
) -> Fold:
    """The cases named by each list of names or globs. With no `train`, all the others train."""
    tested = _matching(operations, test)
    others = tuple(operation for operation in operations if operation not in tested)
    trained = _matching(operations, train) if train else others
    if both := [operation.name for operation in trained if operation in tested]:
        raise UsageError(f"{both[0]!r} is on both sides of the split")
    if not trained or not tested:
        raise UsageError("a split needs a labelled case to train on, and another to test on")
    return Fold("test", trained, tested)


def _group(operation: Operation, by: str | None) -> str:
    if by is None:
        return operation.name
    if not operation.fields.get(by):
        known = ", ".join(sorted(operation.fields)) or "none"
        raise UsageError(f"case {operation.name!r} has no field {by!r}; its fields: {known}")
    return operation.fields[by]


def _matching(operations: Sequence[Operation], patterns: Sequence[str]) -> tuple[Operation, ...]:
    found: set[Operation] = set()
    for pattern in patterns:
        matches = {op for op in operations if op.name == pattern or fnmatchcase(op.name, pattern)}
        if not matches:
            raise UsageError(f"no labelled case matches {pattern!r}")
        found |= matches
    return tuple(operation for operation in operations if operation in found)
