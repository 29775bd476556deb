from itertools import count

import pytest

from tests.footage import counter_clip
from trocar import Library


@pytest.mark.parametrize("lookups", range(2))
def test_a_case_that_another_add_has_just_finished_is_not_indexed_again(
    library, tmp_path, monkeypatch, lookups
):
    file = counter_clip(tmp_path / "a.mp4", duration_s=1)
    holding, made, others = library.store.cases.holding, count(), []

    def holding_while_another_adds(fingerprint):
        holder = holding(fingerprint)
        if next(made) == lookups:
            others.extend(Library(library.path).add(file))
        return holder

    monkeypatch.setattr(library.store.cases, "holding", holding_while_another_adds)
    (outcome,) = library.add(file)
    assert [other.status for other in others] == ["added"]
    assert outcome.status in ("unchanged", "relinked")
    assert library.check() == []
