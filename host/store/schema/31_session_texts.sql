ALTER TABLE sessions ADD COLUMN ended_on_question INTEGER NOT NULL DEFAULT 0;

-- For the owner alone, so apart from the session's row, which every event and token gets. Secrets are masked.
CREATE TABLE session_texts (session_id TEXT PRIMARY KEY, title TEXT, activity TEXT);
CREATE TABLE session_turns (session_id TEXT NOT NULL, at REAL NOT NULL, role TEXT NOT NULL, text TEXT NOT NULL);
CREATE INDEX session_turns_by_session ON session_turns (session_id, at);
