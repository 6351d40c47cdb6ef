-- The jobs that retention has dropped, until their folders are gone too. No other job's folder is ever deleted.
CREATE TABLE dropped_jobs (id TEXT PRIMARY KEY, cwd TEXT NOT NULL) WITHOUT ROWID;

-- A digest of the signature, where that does not cover the delivery's id.
ALTER TABLE deliveries ADD COLUMN signature BLOB;
-- The signatures that a route has acted on.
CREATE TABLE used_signatures (
    route TEXT NOT NULL,
    signature BLOB NOT NULL,
    job TEXT,
    -- NULL where the signature covers no time: it stays good for ever, and so must its row.
    used_at REAL,
    PRIMARY KEY (route, signature)
) WITHOUT ROWID;
CREATE INDEX used_signatures_by_age ON used_signatures (used_at) WHERE used_at IS NOT NULL;
