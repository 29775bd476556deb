CREATE TABLE models (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    task TEXT NOT NULL,
    origin TEXT NOT NULL CHECK (origin IN ('stock', 'trained', 'imported')),
    saved_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
    active INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX one_active_model_a_task ON models (task) WHERE active;
