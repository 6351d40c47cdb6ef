-- The CLI's own folder, where that is not the usual one. It tells two accounts of one CLI apart.
ALTER TABLE sessions ADD COLUMN account TEXT;

-- In each table here, `host`, `agent` and `folder` name an account.
CREATE TABLE quotas (
    host TEXT NOT NULL,
    agent TEXT NOT NULL,
    folder TEXT NOT NULL,
    window TEXT NOT NULL,
    used_percent REAL NOT NULL,
    resets_at REAL,
    length_s REAL,
    read_at REAL NOT NULL,
    PRIMARY KEY (host, agent, folder, window)
) WITHOUT ROWID;

-- By the CLI's own id of a conversation, since a reading may come before the report that makes a session.
CREATE TABLE session_usage (
    host TEXT NOT NULL,
    agent TEXT NOT NULL,
    session TEXT NOT NULL,
    context_percent REAL,
    spent TEXT NOT NULL,
    read_at REAL NOT NULL,
    PRIMARY KEY (host, agent, session)
) WITHOUT ROWID;

-- What each of a conversation's running totals last stood at, and the quotas that came with it.
CREATE TABLE counters (
    host TEXT NOT NULL,
    agent TEXT NOT NULL,
    session TEXT NOT NULL,
    counter TEXT NOT NULL,
    totals TEXT NOT NULL,
    quotas TEXT NOT NULL,
    read_at REAL NOT NULL,
    PRIMARY KEY (host, agent, session, counter)
) WITHOUT ROWID;

-- Each row is added to the others. A figure that was not reported is null.
CREATE TABLE spending (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    host TEXT NOT NULL,
    agent TEXT NOT NULL,
    session TEXT NOT NULL,
    job TEXT,
    project TEXT,
    project_id TEXT,
    input_tokens REAL,
    output_tokens REAL,
    cache_read_tokens REAL,
    cache_write_tokens REAL,
    cost_usd REAL,
    premium_requests REAL
);
CREATE INDEX spending_by_time ON spending (at);

-- The conversations whose transcripts are read for their figures. What is dated before `since` is not counted.
CREATE TABLE followed_transcripts (
    agent TEXT NOT NULL,
    session TEXT NOT NULL,
    session_id TEXT NOT NULL,
    since REAL NOT NULL,
    PRIMARY KEY (agent, session)
) WITHOUT ROWID;

-- The CLIs that the program knows, written anew at each start.
CREATE TABLE clis (name TEXT PRIMARY KEY, limits_per_model INTEGER NOT NULL) WITHOUT ROWID;
