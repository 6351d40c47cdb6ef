-- An account that has hit its limit. The row outlasts the session or the job that met it.
CREATE TABLE limits (
    host TEXT NOT NULL,
    agent TEXT NOT NULL,
    folder TEXT NOT NULL,
    since REAL NOT NULL,
    until REAL NOT NULL,
    announced INTEGER NOT NULL,
    PRIMARY KEY (host, agent, folder)
) WITHOUT ROWID;
