from tests.footage import counter_clip
from tests.labelled import saved


def test_labels_and_fields_from_import_to_export(trocar, library, tmp_path):
    library.add([counter_clip(tmp_path / "video01.mp4", duration_s=4)])
    good = saved(tmp_path / "video01-phase.txt", "Frame\tPhase\n0\t[b]a\n25\t[b]a\n50\tb\n75\tb\n")

    ran = trocar("labels", "import", good, saved(tmp_path / "video02.csv", "label,start\na,0"))
    assert (ran.code, "added" in ran.out) == (1, True)
    assert "no case fits video02.csv" in ran.err
    assert "[b]a" in trocar("labels", "list", "video01").out

    assert trocar("labels", "merge", "[b]a", "b", "--into", "c").code == 0
    assert trocar("labels", "list", "--json").json == {"tracks": {"phase": {"c": 1}}}
    assert "renamed" in trocar("labels", "history", "video01").out
    assert trocar("labels", "restore", "video01").code == 0
    assert trocar("labels", "export").out.splitlines()[1] == "video01,0.0,2.0,[b]a,phase,,person,"
    assert trocar("labels", "export", "-o", tmp_path / "out.pdf").code == 2

    trocar(
        "labels",
        "import",
        saved(tmp_path / "x.csv", "label,start\nb,0"),
        "--case",
        "video01",
        "--annotator",
        "B",
    )
    assert trocar("score", "video01", "--json").json["accuracy"] == 50

    assert trocar("fields", "set", "video01", "Surgeon=A").code == 0
    assert trocar("fields", "list", "--json").json == {"fields": {"video01": {"surgeon": "A"}}}
