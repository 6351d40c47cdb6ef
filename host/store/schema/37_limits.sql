-- An account that has hit its limit. The row outlasts the session or the job that met it, and the limit itself: it
-- then tells a late word of that limit from a new one.
CREATE TABLE limits (
    host TEXT NOT NULL,
    agent TEXT NOT NULL,
    folder TEXT NOT NULL,
    model TEXT NOT NULL,
    since REAL NOT NULL,
    until REAL NOT NULL,
    announced INTEGER NOT NULL,
    detail TEXT NOT NULL,
    met_by TEXT NOT NULL,
    is_passing INTEGER NOT NULL DEFAULT 0,
    is_per_model INTEGER NOT NULL DEFAULT 0,
    holds_default INTEGER NOT NULL DEFAULT 1,
    ending TEXT,
    is_told INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (host, agent, folder, model)
) WITHOUT ROWID;

-- Only gateway.toml knows an agent's account, so these go by its name. A worker's agent is AGENT@WORKER.
INSERT OR IGNORE INTO limits (host, agent, folder, model, since, until, announced, detail, met_by)
SELECT iif(at_sign, substr(name, at_sign + 1), host), iif(at_sign, substr(name, 1, at_sign - 1), name), '', '',
    began, until, announced, said, ''
FROM (
    SELECT holds.agent AS name, instr(holds.agent, '@') AS at_sign, host, holds.since AS began, until, announced,
        holds.detail AS said
    FROM holds JOIN sessions ON sessions.agent = holds.agent AND session = 'quota'
    WHERE reason = 'quota' AND until NOTNULL
);
