-- JSON, until the ask closes: the answers to its first questions, and the options that are ticked in the next.
ALTER TABLE chat_asks ADD COLUMN answers TEXT NOT NULL DEFAULT '[]';
ALTER TABLE chat_asks ADD COLUMN ticked TEXT NOT NULL DEFAULT '[]';

-- Which of its ask's questions a part is about, from 0.
ALTER TABLE chat_outbox ADD COLUMN question INTEGER;
UPDATE chat_outbox SET question = 0 WHERE kind = 'ask' AND ask IN (SELECT id FROM asks WHERE kind = 'question');
