"""What is seen of a case, or leaves the library with it, is in that case's audit log."""

from tests.serving import BENCH, JANE


def test_opening_a_case_to_label_it_apart_is_a_viewing(ward):
    alias = ward.moment(JANE, 0, 1)["case_id"]
    ward.owner.get(f"/api/cases/{alias}?apart=true").raise_for_status()
    assert [one.case for one in ward.library.audit(user="owner", action="view")] == [alias]


def test_an_export_of_many_cases_is_in_the_log_of_each_that_it_holds(ward, tmp_path):
    library = ward.library
    library.clear_labels(BENCH)
    aliases = {name: alias for alias, name in library.aliases().items()}
    labelled = {aliases[one.case] for one in library.label_sets()}
    assert {one.case for one in library.audit() if one.detail == "read labels"} == labelled
    assert labelled < set(aliases.values())

    def logged(export):
        before = len(library.audit(action="export"))
        export()
        return sorted((one.detail, one.case) for one in library.audit(action="export")[before:])

    def each(detail, cases):
        return [(detail, alias) for alias in sorted(cases)]

    def download(path):
        return lambda: ward.owner.get(path).raise_for_status()

    for export in (lambda: library.export_labels(tmp_path / "all.csv"), download("/api/labels")):
        assert logged(export) == each("exported labels", labelled)
    reported = {one.case for one in library.report().cohort.cases}
    assert reported
    assert logged(download("/api/report")) == each("exported a report", reported)
    arrays = download(f"/api/cases/{aliases[JANE]}/arrays")
    assert logged(arrays) == logged(arrays) == each("read the case as arrays", [aliases[JANE]])
    backup = logged(lambda: library.backup(tmp_path / "backup.zip"))
    assert backup == each("backed up the library", aliases.values())
