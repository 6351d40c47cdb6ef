-- It holds no text of the session's: the briefing is put together as the job begins.
CREATE TABLE carry_ons (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL,
    slot INTEGER,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    agent TEXT NOT NULL,
    note TEXT NOT NULL,
    who TEXT NOT NULL,
    door TEXT NOT NULL,
    is_forced INTEGER NOT NULL,
    keeps_asleep INTEGER NOT NULL,
    after_event INTEGER NOT NULL,
    job TEXT,
    prompt TEXT,
    resumes_at REAL,
    created_at REAL NOT NULL,
    closed_at REAL
);
CREATE INDEX carry_ons_by_session ON carry_ons (session_id);
CREATE INDEX carry_ons_by_job ON carry_ons (job);
