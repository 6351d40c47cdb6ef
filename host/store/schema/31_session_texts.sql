ALTER TABLE sessions ADD COLUMN ended_on_question INTEGER NOT NULL DEFAULT 0;

-- For the owner alone, so apart from the session's row, which every event and token gets. Secrets are masked.
CREATE TABLE session_texts (
    session_id TEXT PRIMARY KEY,
    noted_at REAL NOT NULL,
    title TEXT,
    first_line TEXT,
    activity TEXT,
    began_at REAL NOT NULL,
    message_id TEXT,
    kept_s REAL
);
-- A long text is committed as it came, and masked a moment later.
CREATE TABLE session_turns (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL,
    at REAL NOT NULL,
    role TEXT NOT NULL,
    is_reported INTEGER NOT NULL DEFAULT 0,
    is_masked INTEGER NOT NULL,
    fingerprint TEXT,
    size INTEGER NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX session_turns_by_session ON session_turns (session_id, at);
CREATE INDEX session_turns_to_mask ON session_turns (at) WHERE NOT is_masked;
