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
