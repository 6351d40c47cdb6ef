-- What each channel was last told of a session, as of which event, and in which message. `said_at` is the time of the
-- session's newest message then. What has yet to be told is read from the sessions themselves.
ALTER TABLE chat_news RENAME TO chat_old_news;
CREATE TABLE chat_news (
    session TEXT NOT NULL,
    channel TEXT NOT NULL,
    light TEXT NOT NULL,
    ended_on_question INTEGER NOT NULL,
    turn_ended_at REAL NOT NULL,
    said_at REAL NOT NULL,
    event INTEGER NOT NULL,
    message TEXT,
    PRIMARY KEY (session, channel)
);
CREATE INDEX chat_news_by_message ON chat_news (message);
INSERT INTO chat_news
SELECT session, channel, state, 0, chat_old_news.since, 0, (SELECT coalesce(max(id), 0) FROM events), NULL
FROM chat_old_news, chat_people WHERE line IS NULL AND role = 'owner';

-- When the owner left, until they are known to be back.
ALTER TABLE chat_position ADD COLUMN left_at REAL;
UPDATE chat_position SET left_at = (SELECT min(since) FROM chat_old_news WHERE line IS NOT NULL);
DROP TABLE chat_old_news;
CREATE INDEX ended_sessions ON sessions (since) WHERE slot IS NULL;

-- The prompts from a chat that are still on their way. `told` is the note that the chat has, in the outbox's `part`.
CREATE TABLE chat_prompts (
    prompt TEXT NOT NULL,
    channel TEXT NOT NULL,
    chat TEXT NOT NULL,
    topic TEXT NOT NULL,
    told TEXT,
    part INTEGER,
    PRIMARY KEY (prompt, channel)
);

-- The messages in the outbox that hold a session's texts. `said_at` is NULL where that is no message of the session.
-- `line` is all that an ask holds of them.
CREATE TABLE chat_copies (message TEXT NOT NULL, session TEXT NOT NULL, said_at REAL, copied_at REAL NOT NULL, line TEXT);
-- These are triggers, so that they also hold in a backup.
CREATE TRIGGER erase_chat_line AFTER DELETE ON chat_copies WHEN old.line IS NOT NULL BEGIN
    UPDATE chat_outbox SET text = replace(text, char(10) || old.line, '')
    WHERE message = old.message OR follows IN (SELECT number FROM chat_outbox WHERE message = old.message);
END;
-- The subjects stay, and a reply still reaches its session. News that had yet to go out is told again, without the texts.
CREATE TRIGGER erase_chat_copy AFTER DELETE ON chat_copies WHEN old.line IS NULL BEGIN
    DELETE FROM chat_news WHERE message = old.message
        AND EXISTS (SELECT 1 FROM chat_outbox WHERE message = old.message AND state = 'queued');
    UPDATE chat_outbox SET state = 'withdrawn', closed_at = created_at, problem = 'its texts are no longer kept'
    WHERE message = old.message AND state = 'queued';
    UPDATE chat_outbox SET text = '(This held texts of a session, which are no longer kept.)', buttons = '[]',
        subjects = nullif((SELECT json_group_array('' || json_remove(value, '$.line')) FROM json_each(subjects)), '[]')
    WHERE message = old.message;
END;
CREATE INDEX chat_edits ON chat_outbox (follows) WHERE follows IS NOT NULL;

-- The session that a person's message went to.
ALTER TABLE chat_inbox ADD COLUMN session TEXT;

-- A subject now names its session. One that has only the session's folder would start a job there, so it is forgotten.
UPDATE chat_outbox SET subjects = NULL WHERE EXISTS (
    SELECT 1 FROM json_each(subjects)
    WHERE json_extract(value, '$.host') IS NOT NULL AND json_extract(value, '$.job') IS NULL
);
UPDATE chat_outbox SET subjects = (SELECT json_group_array('' || json_remove(value, '$.waiting')) FROM json_each(subjects))
WHERE subjects IS NOT NULL;
UPDATE chat_kept SET choices = (SELECT json_group_object(key, '' || json_remove(value, '$.waiting')) FROM json_each(choices))
WHERE choices IS NOT NULL;
