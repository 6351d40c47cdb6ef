-- What each line of a digest or a list is about, as JSON, so that a reply can be told its subject.
ALTER TABLE chat_outbox ADD COLUMN subjects TEXT;
ALTER TABLE chat_news ADD COLUMN subject TEXT;

-- `completes` marks the last part of an ask that was shown with all that it would do. `sent_after` is the number of
-- the newest message in the inbox as that part was handed to the service: only a later one can answer it.
ALTER TABLE chat_outbox ADD COLUMN completes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE chat_outbox ADD COLUMN sent_after INTEGER;
UPDATE chat_outbox SET completes = 1, sent_after = iif(state = 'delivered', 0, NULL)
WHERE number IN (SELECT max(number) FROM chat_outbox WHERE kind = 'ask' GROUP BY message)
    AND ask IN (SELECT id FROM asks WHERE detail = '' OR detail_kind = 'note');

-- Whether the owner has been asked, since it closed, if some words were meant for this ask.
ALTER TABLE chat_asks ADD COLUMN asked_about INTEGER NOT NULL DEFAULT 0;

-- The job that a person's message went to, and the id by which a reply quotes that message.
ALTER TABLE chat_inbox ADD COLUMN job TEXT;
ALTER TABLE chat_inbox ADD COLUMN reference TEXT;
CREATE INDEX chat_references ON chat_inbox (channel, reference) WHERE reference IS NOT NULL;

-- Words that wait for their sender to say what they are for. `choices` is JSON, each code with its subject, and NULL
-- for forwarded words, which go along with the next message.
CREATE TABLE chat_kept (
    number INTEGER PRIMARY KEY,
    channel TEXT NOT NULL,
    chat TEXT NOT NULL,
    topic TEXT NOT NULL,
    sender TEXT NOT NULL,
    kept_at REAL NOT NULL,
    spoken INTEGER NOT NULL,
    choices TEXT,
    text TEXT NOT NULL
);
