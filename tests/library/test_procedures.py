"""Two procedures in one library. The second is drawn as no operation looks."""

import shutil

import numpy as np
import pytest

from tests.footage import write_video
from tests.operations import PHASES, operation
from tests.serving import client_of, serving
from trocar import Library, Span, Timeline, UsageError

STEPS = ("Reach", "Pull")
QUICKLY = {"tuning_steps": "0", "context_steps": "0"}


def trial(path, *, seed):
    def paint(time_s):
        noise = np.random.default_rng([seed, round(2 * time_s)]).integers(0, 30, (128, 160, 3))
        stripes = np.indices((128, 160))[int(time_s >= 10)] // 8 % 2
        return (noise + stripes[..., None] * np.array([20, 220, 220])).astype(np.uint8)

    write_video(path, paint, duration_s=20, fps=2)
    return Timeline([Span(0, 10, STEPS[0]), Span(10, 20, STEPS[1])])


@pytest.fixture(scope="module", autouse=True)
def _narrow_margin():
    """To the tests' untrained encoder, all pictures look much alike."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("trocar.training.recogniser._MARGIN", 0.005)
        yield


@pytest.fixture(scope="module")
def untaught(_trained, tmp_path_factory):
    """The trained library, with three trials. Nobody has labelled them."""
    folder = tmp_path_factory.mktemp("mixed")
    library = Library(shutil.copytree(_trained.path, folder / "library"))
    for seed in range(3):
        trial(folder / f"trial{seed}.mp4", seed=seed)
    library.add(sorted(folder.glob("*.mp4")))
    return library


@pytest.fixture
def mixed(untaught, tmp_path):
    return Library(shutil.copytree(untaught.path, tmp_path / "library"))


def teach_trials(library):
    for name in ("trial0", "trial1"):
        library.set_labels(name, [Span(0, 10, STEPS[0]), Span(10, 20, STEPS[1])])
    library.name_procedure("trial0", "Suturing")
    return library.train(procedure="suturing", settings=QUICKLY)


def test_an_untaught_procedure_gets_no_phases_and_is_listed(mixed, trocar):
    told = trocar("phases", "trial0", "--json").json
    assert (told["procedure"], told["spans"]) == (None, [])
    assert trocar("phases", "unlabelled", "--json").json["procedure"] == "Procedure 1"
    listed = trocar("procedures", "--json").json
    assert [(one["name"], one["phases"]) for one in listed["procedures"]] == [
        ("Procedure 1", list(PHASES))
    ]
    assert listed["unrecognised"] == [["trial0", "trial1", "trial2"]]
    assert mixed.review_queue()[0].case == "unlabelled"
    assert {event.event for event in mixed.live(mixed.recordings("trial0")[0])} == {"unknown"}


def test_a_persons_word_wins_either_way(mixed):
    mixed.name_procedure("patient-one", "Cholecystectomy")
    assert mixed.procedure("unlabelled") == ("Cholecystectomy", True)
    mixed.name_procedure("unlabelled", "Hernia")
    mixed.name_procedure("trial0", "cholecystectomy")
    assert not mixed.phases("unlabelled")
    assert mixed.phases("trial0")
    assert {one.case.name for one in mixed.timelines().cases if not one.timeline} == {
        "unlabelled",
        "trial1",
        "trial2",
    }


def test_teaching_a_second_procedure_leaves_the_first_as_it_is(mixed, tmp_path):
    models, before = mixed.models(), mixed.phases("unlabelled")
    (trained,) = teach_trials(mixed)
    assert (trained.model.procedure, trained.previous) == ("Suturing", None)
    assert mixed.models()[:-1] == models
    assert mixed.phases("unlabelled") == before
    assert mixed.phases("trial2").labels == STEPS
    assert mixed.review_queue(procedure="Suturing")[0].case == "trial2"
    assert [one.case for one in mixed.review_queue(procedure="Procedure 1")] == ["unlabelled"]
    assert [finding for finding in mixed.check() if finding.case] == []

    # A new case is encoded for search and for its own procedure, and for no other.
    operation(tmp_path / "new.mp4", seed=7)
    mixed.add(tmp_path / "new.mp4")
    assert len(list(mixed.store.files(mixed.case("new")).folder.glob("features-*"))) == 1
    with serving(mixed) as server, client_of(server.owner_url) as owner:
        listed = owner.get("/api/library").json()["procedures"]
        assert [tuple(one["phases"]) for one in listed] == [PHASES, STEPS]
        assert owner.get("/api/procedures").json()["unrecognised"] == []
    mixed.name_procedure("new", "Suturing")
    assert set(mixed.timelines().by_id[mixed.case("new").id].timeline.labels) <= set(STEPS)
    assert mixed.phases("new")

    file = mixed.recordings("trial2")[0]
    assert {event.label for event in mixed.live(file)} == set(STEPS)
    assert {event.label for event in mixed.live(file, procedure="Procedure 1")} <= set(PHASES)
    with pytest.raises(UsageError, match="each procedure has its own"):
        mixed.export_model("phases", tmp_path / "model.trocar")


def test_each_procedures_model_outlasts_a_backup_and_an_export(mixed, untaught, tmp_path):
    (trained,) = teach_trials(mixed)
    mixed.backup(tmp_path / "backup.zip")
    restored = Library(shutil.copytree(untaught.path, tmp_path / "restored"))
    restored.restore(tmp_path / "backup.zip")
    assert restored.procedures() == mixed.procedures()

    mixed.export_model(trained.model.number, tmp_path / "model.trocar")
    other = Library(shutil.copytree(untaught.path, tmp_path / "other"))
    other.import_model(tmp_path / "model.trocar")
    assert other.procedure("trial2") == ("Suturing", True)
    for name in ("trial2", "unlabelled"):
        assert other.phases(name) == restored.phases(name) == mixed.phases(name)
