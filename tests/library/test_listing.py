import pytest

from trocar import Span, Timeline, UsageError


def test_removing_leaves_nothing_of_the_case(trained):
    case = trained.case("unlabelled")
    trained.set_labels(case.name, Timeline([Span(0, 4, "an early thought")]))
    trained.set_labels(case.name, Timeline([Span(0, 4, "a rare anomaly")]))
    trained.set_fields(case.name, {"surgeon": "the only one"})
    trained.phases(case.name, online=True)
    files, search = trained.store.files(case), trained.store.models.active()["search"]
    traces = [b"unlabelled", b"an early thought", b"a rare anomaly", b"the only one"]
    traces += [files.frames[3], files.features(search.encoder)[3:4].tobytes()]
    (recording,) = trained.recordings(case.name)

    def found():
        stored = [path.read_bytes() for path in trained.path.rglob("*") if path.is_file()]
        return [trace for trace in traces if any(trace in data for data in stored)]

    with pytest.raises(UsageError, match="a person's labels"):
        trained.remove(case.name)
    assert found() == traces
    trained.remove(case.name, with_labels=True)
    assert found() == []
    assert not list(trained.path.glob(f"cases/{case.fingerprint}"))
    assert recording.exists()
    assert case.name not in {hit.case for hit in trained.search("patient-one", start=0, end=4)}
    assert trained.check() == []


def test_a_mistyped_case_gets_a_suggestion(trained):
    with pytest.raises(UsageError, match="closest are patient-one"):
        trained.remove("patient-on")
