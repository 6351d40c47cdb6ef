-- The owner's prompts and interrupts to live sessions.
CREATE TABLE prompts (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL,
    slot INTEGER,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    state TEXT NOT NULL,
    note TEXT NOT NULL,
    created_at REAL NOT NULL,
    sent_at REAL,
    is_taken_back INTEGER NOT NULL,
    closed_at REAL,
    who TEXT NOT NULL,
    door TEXT NOT NULL
);
CREATE INDEX prompts_by_session ON prompts (session_id);
CREATE INDEX prompts_by_state ON prompts (state);
