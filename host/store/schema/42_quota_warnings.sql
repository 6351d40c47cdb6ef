-- The window that each warning was about, so that there is one for each. That an agent is back has the window "".
CREATE TABLE quota_warnings (
    host TEXT NOT NULL,
    agent TEXT NOT NULL,
    folder TEXT NOT NULL,
    window TEXT NOT NULL,
    resets_at REAL,
    told_at REAL NOT NULL,
    PRIMARY KEY (host, agent, folder, window)
) WITHOUT ROWID;

-- The warnings that a chat may still be waiting for, and when they are no longer worth sending.
CREATE TABLE chat_warnings (
    message TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    agent TEXT NOT NULL,
    folder TEXT NOT NULL,
    kind TEXT NOT NULL,
    stale_at REAL NOT NULL
) WITHOUT ROWID;

-- When each whole percent of the present window was first read, which makes at most 101 rows for a window.
CREATE TABLE quota_history (
    host TEXT NOT NULL,
    agent TEXT NOT NULL,
    folder TEXT NOT NULL,
    window TEXT NOT NULL,
    percent INTEGER NOT NULL,
    resets_at REAL,
    read_at REAL NOT NULL,
    PRIMARY KEY (host, agent, folder, window, percent)
) WITHOUT ROWID;

CREATE TRIGGER quota_read AFTER INSERT ON quotas BEGIN
    DELETE FROM quota_history WHERE (host, agent, folder, window) = (NEW.host, NEW.agent, NEW.folder, NEW.window)
        AND (percent > NEW.used_percent + 5 OR resets_at <= NEW.read_at OR abs(resets_at - NEW.resets_at) > NEW.length_s / 10);
    INSERT OR IGNORE INTO quota_history
    VALUES (NEW.host, NEW.agent, NEW.folder, NEW.window, CAST(NEW.used_percent AS INTEGER), NEW.resets_at, NEW.read_at);
END;
