CREATE TABLE keyed_requests (
    key TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    subject TEXT NOT NULL,
    created_at REAL NOT NULL
) WITHOUT ROWID;
CREATE INDEX keyed_requests_by_age ON keyed_requests (created_at);
