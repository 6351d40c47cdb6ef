-- JSON, until the ask closes: the answers to its first questions as typed, and the options ticked in the next.
CREATE TABLE chat_answers (
    ask TEXT NOT NULL,
    channel TEXT NOT NULL,
    answers TEXT NOT NULL,
    ticked TEXT NOT NULL,
    PRIMARY KEY (ask, channel)
);

-- Which of its ask's questions a part is about, from 0.
ALTER TABLE chat_outbox ADD COLUMN question INTEGER;
UPDATE chat_outbox SET question = 0 WHERE kind = 'ask' AND ask IN (SELECT id FROM asks WHERE kind = 'question');
