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
