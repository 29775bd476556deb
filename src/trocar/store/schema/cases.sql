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
