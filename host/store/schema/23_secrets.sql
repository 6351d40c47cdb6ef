-- An ask's row holds its text with the secrets masked. `deny_only` says that a mask hides part of what it does.
ALTER TABLE asks ADD COLUMN masked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE asks ADD COLUMN deny_only INTEGER NOT NULL DEFAULT 0;
ALTER TABLE asks ADD COLUMN asker TEXT;

-- As typed, where that differs: the first three while the ask is open, and then only the answer to a question.
CREATE TABLE ask_secrets (ask TEXT PRIMARY KEY, tool TEXT, text TEXT, detail TEXT, answer TEXT);

-- 0.1.0 stored all of these as typed.
UPDATE asks SET masked = 1, deny_only = kind = 'permission'
WHERE tool != redact(tool) OR text != redact(text) OR detail != redact(detail);
INSERT INTO ask_secrets SELECT id, tool, text, detail, NULL FROM asks WHERE masked AND state = 'open';
-- A rating's reason quotes the command, cut short and without the label by which a secret is known.
UPDATE asks SET tool = redact(tool), text = redact(text), detail = redact(detail),
    risk_reason = iif(risk_reason IS NULL, NULL, 'rated before its secrets were masked')
WHERE masked;
UPDATE asks SET answer = redact(answer) WHERE answer != redact(answer);

UPDATE events SET data = json_set(
    data,
    '$.tool', redact(json_extract(data, '$.tool')),
    '$.text', redact(json_extract(data, '$.text')),
    '$.risk_reason', iif(json_extract(data, '$.risk_reason') IS NULL, NULL, 'rated before its secrets were masked')
) WHERE type IN ('ask.opened', 'ask.closed') AND (
    json_extract(data, '$.tool') != redact(json_extract(data, '$.tool'))
    OR json_extract(data, '$.text') != redact(json_extract(data, '$.text'))
);
UPDATE events SET data = json_set(data, '$.answer', redact(json_extract(data, '$.answer')))
WHERE type = 'ask.closed' AND json_extract(data, '$.answer') != redact(json_extract(data, '$.answer'));
UPDATE events SET data = json_set(data, '$.detail', redact(json_extract(data, '$.detail')))
WHERE type = 'session.changed' AND json_extract(data, '$.detail') != redact(json_extract(data, '$.detail'));

UPDATE sessions SET detail = redact(detail), evidence = redact(evidence);
UPDATE chat_news SET line = redact(line);
UPDATE chat_outbox SET text = redact(text) WHERE job IS NULL AND kind != 'pairing' AND text != redact(text);
