"""The result of encoder tuning, and the validation sets that it allows without leaking labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from trocar.encoder import Encoder
from trocar.training.limits import ENOUGH_FRAMES, MANY_OPERATIONS, frame_count
from trocar.training.operation import Operation
from trocar.training.targets import labelled_by_key

_MOST_VALIDATED = 300
_FEWEST_NEW = 3


@dataclass(frozen=True)
class TunedEncoder:
    """An encoder, with the keys of the operations whose labels it was tuned on."""

    encoder: Encoder
    seen: frozenset[str] = frozenset()


@dataclass(frozen=True)
class TunedEncoders:
    """The encoder that models are built on, and others tuned without some of the operations."""

    final: TunedEncoder
    held_out: tuple[TunedEncoder, ...] = ()

    def __iter__(self) -> Iterator[TunedEncoder]:
        return iter((self.final, *self.held_out))

    def validation_sets(
        self, operations: Sequence[Operation]
    ) -> Iterator[tuple[TunedEncoder, list[Operation]]]:
        """Each encoder with a sample of labelled operations. It can validate on those not `seen`.

        Operations labelled since the tuning are validated on the final encoder, which is new to
        them and has encoded them already. If they are the majority, no other encoder is needed.
        """
        labelled = labelled_by_key(operations)
        old = [operation for operation in labelled if operation.key in self.final.seen]
        mostly_new = len(labelled) - len(old) >= max(len(self.final.seen), _FEWEST_NEW)
        for tuned in [self.final] if mostly_new else self:
            chosen = _sample(labelled if tuned is self.final else old, seen=tuned.seen)
            yield tuned, [operation for operation in operations if operation in chosen]


def _sample(operations: Sequence[Operation], *, seen: frozenset[str]) -> set[Operation]:
    """As many operations as are affordable to encode, taking seen and unseen ones in turn."""
    affordable = len(operations) * ENOUGH_FRAMES // max(frame_count(operations), 1)
    sides = ([op for op in operations if (op.key in seen) == side] for side in (True, False))
    in_turn = filter(None, chain.from_iterable(zip_longest(*sides)))
    return set(islice(in_turn, min(max(affordable, MANY_OPERATIONS), _MOST_VALIDATED)))
