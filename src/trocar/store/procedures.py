"""The library's procedures, the phase model that serves each, and the procedure of each case.

None of this is stored. It follows from the field `procedure`, from the phases that cases are
labelled with, and from how familiar each case looks to each model, in that order of authority.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from trocar.errors import UsageError
from trocar.labels.names import name_key
from trocar.store.catalogue import Catalogue
from trocar.timeline import PHASE_TRACK

PROCEDURE_FIELD = "procedure"

Phases = frozenset[str]  # by `name_key`


class CaseProcedure(NamedTuple):
    name: str
    is_guess: bool  # Trocar's word, not a person's


@dataclass(frozen=True)
class Taught:
    """What an active phase model says of its procedure."""

    model_id: str
    name: str  # empty for a model that was trained before procedures were told apart
    phases: Phases
    is_named: bool  # by a person
    is_of_one_procedure: bool  # an older model may have learnt several as one


@dataclass(eq=False)
class Procedure:
    name: str
    is_named: bool  # by a person; else its name is "Procedure 1" or the like
    phases: set[str] = field(default_factory=set)  # of its labels and its model, by `name_key`
    model_id: str | None = None
    case_ids: set[int] = field(default_factory=set)
    labelled_ids: set[int] = field(default_factory=set)


class Procedures:
    """The procedures at one moment. `taught` is in order of precedence."""

    def __init__(
        self,
        *,
        said: Mapping[int, str],
        labelled: Mapping[int, Phases],
        familiarity: Mapping[int, Mapping[str, float]],
        taught: Sequence[Taught],
    ) -> None:
        self._said, self._labelled, self._familiarity = said, labelled, familiarity
        self._taught = {one.model_id: one for one in taught}
        self._of: dict[int, Procedure] = {}
        self.all: list[Procedure] = []
        by_key: dict[str, Procedure] = {}
        for case_id, name in said.items():
            if (key := name_key(name)) not in by_key:
                by_key[key] = self._new(name, is_named=True)
            self._put([case_id], by_key[key])
        for one in taught:
            self._place_model(one)
        self._place_labelled()
        for case_id in familiarity.keys() - self._of.keys():
            if procedure := self._recognised(case_id):
                self._put([case_id], procedure)
        self._name_the_rest()
        self.all.sort(key=lambda one: (-len(one.labelled_ids), -len(one.case_ids), one.name))

    @classmethod
    def read(cls, catalogue: Catalogue, taught: Sequence[Taught]) -> "Procedures":
        familiarity: dict[int, dict[str, float]] = {
            case_id: {} for (case_id,) in catalogue.query("SELECT id FROM cases")
        }
        query = "SELECT case_id, model_id, familiarity FROM case_models"
        for case_id, model_id, score in catalogue.query(query):
            familiarity.setdefault(case_id, {})[model_id] = score
        names = catalogue.query(
            "SELECT case_id, group_concat(key, char(10)) FROM label_sets "
            "JOIN label_names USING (case_id, track, annotator) "
            "WHERE track = ? AND is_reference GROUP BY case_id",
            [PHASE_TRACK],
        )
        query = "SELECT case_id, value FROM case_fields WHERE name = ? ORDER BY case_id"
        return cls(
            said=dict(map(tuple, catalogue.query(query, [PROCEDURE_FIELD]))),
            labelled={case_id: frozenset(keys.split("\n")) for case_id, keys in names},
            familiarity=familiarity,
            taught=taught,
        )

    def of(self, case_id: int) -> CaseProcedure | None:
        """None for a case that nobody has named or labelled, and that no model recognises."""
        procedure = self._of.get(case_id)
        return CaseProcedure(procedure.name, case_id not in self._said) if procedure else None

    def model_id_of(self, case_id: int) -> str | None:
        return procedure.model_id if (procedure := self._of.get(case_id)) else None

    def named(self, name: str) -> Procedure:
        """Whatever its letter case and spacing."""
        if found := self._find(name):
            return found
        listed = ", ".join(one.name for one in self.all) or "none yet"
        raise UsageError(
            f"there is no procedure {name!r}; the library has: {listed}", code="no_such_procedure"
        )

    def _find(self, name: str) -> Procedure | None:
        key = name_key(name)
        return next((one for one in self.all if one.name and name_key(one.name) == key), None)

    def _new(self, name: str = "", *, is_named: bool = False) -> Procedure:
        self.all.append(procedure := Procedure(name, is_named))
        return procedure

    def _put(self, case_ids: Iterable[int], procedure: Procedure) -> None:
        for case_id in case_ids:
            self._of[case_id] = procedure
            procedure.case_ids.add(case_id)
            if phases := self._labelled.get(case_id):
                procedure.labelled_ids.add(case_id)
                procedure.phases |= phases

    def _place_model(self, model: Taught) -> None:
        """A model serves the procedure of its name, or else the one that has its phases.

        So it follows a renaming, and an imported one takes over from the library's own. Where a
        model of higher precedence has that procedure, it serves none.
        """
        own = self._find(model.name)
        alike = [one for one in self.all if 2 * len(one.phases & model.phases) > len(model.phases)]
        if own and (own.labelled_ids or own.model_id or not alike):
            served = [own]
        elif alike and not (own and all(one.model_id for one in alike)):
            names = {name_key(other.name) for other in self._taught.values()}
            served = [min(alike, key=lambda one: (name_key(one.name) in names, bool(one.model_id)))]
        else:
            served = [own or self._naming(model) or self._new(model.name, is_named=model.is_named)]
        for procedure in served + (
            [] if model.is_of_one_procedure else [*alike, *filter(None, [own])]
        ):
            if procedure.model_id is None:
                procedure.model_id = model.model_id
                procedure.phases |= model.phases

    def _naming(self, model: Taught) -> Procedure | None:
        """The name that people give to the cases that a nameless model recognises, if any."""
        if model.is_named or not model.is_of_one_procedure:
            return None
        recognised = {
            one: sum(self._score(case_id, model.model_id) > 0 for case_id in one.case_ids)
            for one in self.all
            if one.model_id is None and one.phases <= model.phases
        }
        mostly = [one for one, cases in recognised.items() if 2 * cases > len(one.case_ids)]
        return max(mostly, key=recognised.__getitem__, default=None)

    def _place_labelled(self) -> None:
        """Nameless cases that share a phase are one procedure: a known one, if it has those."""
        known = list(self.all)
        left: dict[int, Phases] = {}
        for case_id, phases in self._labelled.items():
            if case_id not in self._of:
                left[case_id] = phases
        # Clips of one phase each have nothing in common, yet are learnt together.
        clips: Procedure | None = None
        for phases, case_ids in _sharing_a_phase(left):
            fitting = [one for one in known if self._fits(phases, one)]
            if len(fitting) > 1 and len(case_ids) > 1:  # two procedures have a phase in common
                for case_id in case_ids:
                    self._put([case_id], self._likeliest(left[case_id], [case_id], fitting))
            elif fitting:
                self._put(case_ids, self._likeliest(phases, case_ids, fitting))
            elif (seen := self._recognised(case_ids[0])) and (
                len(phases) == 1 or (not seen.labelled_ids and self._is_renamed(seen, phases))
            ):
                self._put(case_ids, seen)
            elif len(phases) == 1:
                self._put(case_ids, clips := clips or self._new())
            else:
                self._put(case_ids, self._new())
        others = [one for one in self.all if one.phases and one is not clips]
        if clips and len(clips.phases) == 1 and len(others) == 1 and not self._taught:
            self.all.remove(clips)  # one phase is no procedure, and nothing says that it is new
            self._put(clips.case_ids, others[0])

    def _fits(self, phases: Phases, procedure: Procedure) -> bool:
        model = self._taught.get(procedure.model_id or "")
        is_mixed = model is not None and not model.is_of_one_procedure and len(phases) > 2
        if is_mixed and procedure.labelled_ids:
            theirs = (self._labelled[case_id] for case_id in procedure.labelled_ids)
            return any(phases & other for other in theirs)
        shared = len(phases & procedure.phases)
        return (
            shared > 1
            or (shared == 1 and min(len(phases), len(procedure.phases)) > 1)
            or (phases <= procedure.phases)
        )

    def _likeliest(
        self, phases: Phases, case_ids: Sequence[int], among: Sequence[Procedure]
    ) -> Procedure:
        seen = self._recognised(case_ids[0])
        return max(
            among, key=lambda one: (len(phases & one.phases), one is seen, len(one.case_ids))
        )

    def _is_renamed(self, procedure: Procedure, phases: Phases) -> bool:
        """Whether these may be a model's phases by other names, now that no case has the old."""
        return not any(procedure.phases & other for other in self._labelled.values())

    def _score(self, case_id: int, model_id: str) -> float:
        """Above 0 is recognised. 0 is from a model that cannot tell, and takes what none claims."""
        return self._familiarity.get(case_id, {}).get(model_id, 0.0)

    def _recognised(self, case_id: int) -> Procedure | None:
        best, best_rank = None, (0.0, -1)
        for one in self.all:
            if one.model_id:
                rank = self._score(case_id, one.model_id), len(one.labelled_ids)
                if rank > best_rank:
                    best, best_rank = one, rank
        return best

    def _name_the_rest(self) -> None:
        for procedure in self.all:
            procedure.name = procedure.name or free_name([one.name for one in self.all])


def free_name(taken: Collection[str]) -> str:
    """The first of "Procedure 1", "Procedure 2" and so on that is not taken."""
    keys = set(map(name_key, taken))
    return next(name for n in count(1) if name_key(name := f"Procedure {n}") not in keys)


def _sharing_a_phase(labelled: Mapping[int, Phases]) -> list[tuple[Phases, list[int]]]:
    """Connected groups of cases, with their phases: single phases last, else oldest first."""
    same = defaultdict(list)
    for case_id in sorted(labelled):
        same[labelled[case_id]].append(case_id)
    groups: list[tuple[Phases, list[int]]] = []
    for phases, case_ids in same.items():
        joined = [group for group in groups if group[0] & phases]
        groups = [group for group in groups if not group[0] & phases]
        every = case_ids + [case_id for _, theirs in joined for case_id in theirs]
        groups.append((phases.union(*(theirs for theirs, _ in joined)), sorted(every)))
    return sorted(groups, key=lambda group: (len(group[0]) == 1, group[1][0]))
