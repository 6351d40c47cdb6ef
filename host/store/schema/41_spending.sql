-- Such a row is the sum of a day's old rows. Its `session` only says whether those sessions told a cost.
ALTER TABLE spending ADD COLUMN is_daily INTEGER NOT NULL DEFAULT 0;

-- The attempts that have ended so far. A job of 0.1.0 noted no project, so its checkout stands for one.
CREATE TEMP TABLE spent AS
SELECT a.ended_at AS at, a.host, a.agent, a.session, a.job, a.usage,
    iif(instr(a.agent, '@'), a.host || ':', '') AS prefix,
    json_extract(j.project, '$.id') AS noted_id,
    json_extract(j.project, '$.name') AS noted_name,
    iif(j.cwd GLOB '*' || j.id, NULL, coalesce(json_extract(j.worktree, '$.repository'), s.project_root, j.cwd)) AS root
FROM attempts a JOIN jobs j ON j.id = a.job
LEFT JOIN sessions s ON (s.host, s.agent, s.session) = (a.host, a.agent, a.session)
WHERE a.ended_at IS NOT NULL AND json_valid(a.usage);

INSERT INTO spending (
    at, host, agent, session, job, project, project_id,
    input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd
)
SELECT at, host, agent, session, job,
    iif(root IS NULL, NULL, prefix || coalesce(noted_name, substr(root, 1 + length(rtrim(root, replace(root, '/', '')))))),
    iif(root IS NULL, NULL, coalesce(noted_id, prefix || root)),
    json_extract(usage, '$.input_tokens') + 0, json_extract(usage, '$.output_tokens') + 0,
    json_extract(usage, '$.cache_read_tokens') + 0, json_extract(usage, '$.cache_write_tokens') + 0,
    json_extract(usage, '$.cost_usd') + 0
FROM spent ORDER BY at;
DROP TABLE spent;

-- Jobs have totals of their own. An agent's name is any caller's choice, so it is a label only if it is a CLI's.
CREATE TRIGGER tally_spending AFTER INSERT ON spending WHEN new.job IS NULL AND NOT new.is_daily BEGIN
    INSERT INTO tally
    SELECT name, iif(new.agent IN (SELECT name FROM clis), new.agent, '(other)'), kind, amount
    FROM (
        SELECT 'session_cost' AS name, '' AS kind, new.cost_usd AS amount
        UNION ALL SELECT 'session_premium_requests', '', new.premium_requests
        UNION ALL SELECT 'session_tokens', 'input', new.input_tokens
        UNION ALL SELECT 'session_tokens', 'output', new.output_tokens
        UNION ALL SELECT 'session_tokens', 'cache_read', new.cache_read_tokens
        UNION ALL SELECT 'session_tokens', 'cache_write', new.cache_write_tokens
    );
END;
CREATE TRIGGER tally_premium AFTER INSERT ON spending WHEN new.job IS NOT NULL BEGIN
    INSERT INTO tally VALUES ('premium_requests', new.agent, '', new.premium_requests);
END;

-- Tells this store from an earlier one of the same worker, whose rows of `spending` had the same numbers.
-- `host` is what a gateway's machine was called at its last start.
CREATE TABLE store_name (name TEXT NOT NULL, host TEXT);
INSERT INTO store_name (name) VALUES (lower(hex(randomblob(8))));

-- The last of each worker's rows of `spending` that is counted here. It outlasts a revocation, as the worker may rejoin.
CREATE TABLE counted_spending (worker TEXT PRIMARY KEY, store TEXT NOT NULL, number INTEGER NOT NULL);
