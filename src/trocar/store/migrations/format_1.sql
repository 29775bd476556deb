-- The catalogue as Trocar 0.1.0 made it. It is frozen: the migrations beside it change it.

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL  -- JSON
);

CREATE TABLE cases (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, so a stale id finds nothing
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    fingerprint TEXT NOT NULL UNIQUE,
    duration_s REAL NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    frame_rate REAL NOT NULL,
    codec TEXT NOT NULL,
    picture_area TEXT NOT NULL,  -- JSON
    damage TEXT NOT NULL  -- JSON
);

CREATE TABLE recordings (
    case_id INTEGER NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    path BLOB NOT NULL,  -- as the file system spells it, which need not be UTF-8
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (case_id, position)
);
CREATE INDEX recordings_by_path ON recordings (path);
CREATE INDEX recordings_by_fingerprint ON recordings (fingerprint);

-- Every state that a person's track of a case has had. Rows are added, never changed.
CREATE TABLE label_revisions (
    case_id INTEGER NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,  -- counts up within the case
    track TEXT NOT NULL,
    annotator TEXT NOT NULL,
    saved_at TEXT NOT NULL,
    origin TEXT NOT NULL,
    spans TEXT NOT NULL,  -- JSON
    PRIMARY KEY (case_id, number)
);

-- The revision in force for each person's track.
CREATE TABLE label_sets (
    case_id INTEGER NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    track TEXT NOT NULL,
    annotator TEXT NOT NULL,
    revision INTEGER NOT NULL,
    is_reference INTEGER NOT NULL,
    PRIMARY KEY (case_id, track, annotator)
);
CREATE UNIQUE INDEX one_reference_a_track ON label_sets (case_id, track) WHERE is_reference;

-- The names that each set in force uses. There is no library-wide list to outlive a case.
CREATE TABLE label_names (
    case_id INTEGER NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    track TEXT NOT NULL,
    annotator TEXT NOT NULL,
    key TEXT NOT NULL,  -- the name, without letter case and spacing
    name TEXT NOT NULL,
    PRIMARY KEY (case_id, track, annotator, key)
) WITHOUT ROWID;
CREATE INDEX label_names_by_key ON label_names (key);

CREATE TABLE case_fields (
    case_id INTEGER NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (case_id, name)
) WITHOUT ROWID;
CREATE INDEX case_fields_by_name ON case_fields (name, value);

CREATE TABLE models (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    task TEXT NOT NULL,
    origin TEXT NOT NULL CHECK (origin IN ('stock', 'trained', 'imported')),
    saved_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
    active INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX one_active_model_a_task ON models (task) WHERE active;

-- What the detector made of each case. People's corrections are labels, on a track of their own.
CREATE TABLE outside_surveys (
    case_id INTEGER PRIMARY KEY REFERENCES cases (id) ON DELETE CASCADE,
    share REAL NOT NULL,  -- of the lit frames, those that look outside
    stretches TEXT NOT NULL,  -- JSON: [start_s, end_s] pairs
    outline TEXT NOT NULL  -- JSON: the corners of the view
);

-- The frames that a person corrected, as the detector sees them.
CREATE TABLE outside_lessons (
    case_id INTEGER PRIMARY KEY REFERENCES cases (id) ON DELETE CASCADE,
    examples TEXT NOT NULL  -- JSON
);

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
