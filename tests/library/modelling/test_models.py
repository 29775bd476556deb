import hashlib
import json
import zipfile

import onnx
import pytest

from trocar import InputError, Library, LibraryError, UsageError


@pytest.fixture
def exported(trained, tmp_path):
    trained.export_model("phases", tmp_path / "model.trocar")
    return tmp_path / "model.trocar"


def test_another_hospital_gets_the_same_timeline(trained, exported, make_library, tmp_path):
    other = make_library(tmp_path / "other")
    other.add(trained.recordings("unlabelled"))
    assert other.import_model(exported).id == trained.store.models.active()["phases"].id
    assert other.phases("unlabelled") == trained.phases("unlabelled")


def traces_of_cases(library, file):
    """What a model file's unpacked entries hold of any case, with the manifest's JSON decoded."""
    with zipfile.ZipFile(file) as archive:
        contents = [archive.read(name) for name in archive.namelist()]
        manifest = json.loads(archive.read("manifest.json"))
        contents += [json.dumps([manifest, archive.namelist()], ensure_ascii=False).encode()]
    traces = [
        trace
        for case in library.cases()
        for trace in (
            case.name.encode(),
            case.fingerprint.encode(),
            *library.store.files(case).frames,
        )
    ]
    return {trace for trace in traces if any(trace in content for content in contents)}


@pytest.mark.parametrize("task", ["phases", "search"])
def test_a_model_file_holds_nothing_of_a_case(trained, task, tmp_path):
    trained.export_model(task, file := tmp_path / "model.trocar")
    assert traces_of_cases(trained, file) == set()
    # The search does find a leak, even in a compressed entry.
    frame = trained.store.files(trained.case("patient-two")).frames[5]
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("leak.safetensors", b"patient-one" * 9 + frame)
    assert traces_of_cases(trained, file) >= {b"patient-one", frame}


def with_part(file, name, data):
    with zipfile.ZipFile(file) as archive:
        parts = {each: archive.read(each) for each in archive.namelist()}
    manifest = json.loads(parts["manifest.json"])
    manifest["files"][name] = hashlib.sha256(data).hexdigest()
    with zipfile.ZipFile(file, "w") as archive:
        for each, content in (parts | {name: data, "manifest.json": json.dumps(manifest)}).items():
            archive.writestr(each, content)


def graph_with_outside_weights():
    model = onnx.ModelProto()
    model.graph.initializer.add().external_data.add(key="location", value="weights.bin")
    return model.SerializeToString()


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("../escape.onnx", b"", "neither ONNX nor safetensors"),
        ("weights.pkl", b"", "neither ONNX nor safetensors"),
        ("extra.onnx", graph_with_outside_weights(), "refers to other files"),
    ],
)
def test_a_model_file_is_only_data(trained, exported, name, data, message):
    with_part(exported, name, data)
    before = trained.models()
    with pytest.raises(InputError, match=message):
        trained.import_model(exported)
    assert trained.models() == before


def test_a_broken_model_never_takes_over(trained, exported):
    for name in trained.store.models.active()["phases"].files:
        with_part(exported, name, b"")
    with pytest.raises(InputError, match="does not run"):
        trained.import_model(exported)
    exported.write_bytes(exported.read_bytes()[:1000])
    with pytest.raises(InputError, match="not a usable Trocar model"):
        trained.import_model(exported)


def test_a_wrong_path_is_named(trained, tmp_path):
    with pytest.raises(UsageError, match=r"no folder .*nowhere"):
        trained.export_model("phases", tmp_path / "nowhere" / "model.trocar")
    with pytest.raises(InputError, match=r"missing\.trocar: there is no such file"):
        trained.import_model(tmp_path / "missing.trocar")


@pytest.mark.parametrize("cure", ["import", "train"])
def test_a_damaged_model_is_listed_and_can_be_replaced(trained, exported, cure):
    damaged = trained.store.models.active()["phases"].id
    (trained.path / "models" / damaged / "order.safetensors").write_bytes(b"")
    library = Library(trained.path)
    with pytest.raises(LibraryError, match="Train or import one"):
        library.phases("unlabelled")
    assert [model.id for model in library.models() if model.recipe == "damaged"] == [damaged]
    if cure == "import":
        library.import_model(exported)
    else:
        library.train("phases", quick=True, settings={"context_steps": "0"})
        library.remove_model(damaged)
    assert Library(trained.path).phases("unlabelled").label_at(24) == "Close"
    assert library.check() == []


def test_switching_back_and_forth_gives_the_same_hits(trained):
    def hits():
        return trained.search("unlabelled", start=10, end=14)

    stock, *_, learnt = [model for model in trained.models() if model.task == "search"]
    with_learnt = hits()
    trained.use_model(stock.number)
    assert hits() != with_learnt
    with pytest.raises(UsageError, match="in use"):
        trained.remove_model(stock.number)
    trained.use_model(learnt.id)
    trained.remove_model(stock.number)
    assert hits() == with_learnt
    assert not (trained.path / "models" / stock.id).exists()
