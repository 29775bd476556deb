CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id INTEGER NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    time_s REAL NOT NULL,
    text TEXT NOT NULL,
    shared INTEGER NOT NULL  -- whether read-only viewers see it
);
CREATE INDEX notes_by_case ON notes (case_id, time_s);

CREATE TABLE collections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    shared INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE collected_moments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    collection_id INTEGER NOT NULL REFERENCES collections (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    case_id INTEGER NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    start_s REAL NOT NULL,
    end_s REAL NOT NULL,
    UNIQUE (collection_id, case_id, start_s, end_s)
);
CREATE INDEX collected_moments_by_case ON collected_moments (case_id);
