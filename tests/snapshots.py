"""What a library holds, in a form that two libraries can be compared by."""

import hashlib


def snapshot(library):
    files = {
        str(path.relative_to(library.path)): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in library.path.rglob("*")
        # The catalogue, the log and the index also tell in which order the cases came.
        if path.is_file()
        and path.parent.name not in ("locks", "index")
        and not path.name.startswith(("catalogue", "audit"))
    }
    cases = {case.name: (case.fingerprint, case.duration_s) for case in library.cases()}
    return cases, files
