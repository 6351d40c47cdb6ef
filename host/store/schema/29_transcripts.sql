-- The agent's own records, which tell of an answer at the keyboard where no hook does.
ALTER TABLE sessions ADD COLUMN transcript TEXT;
ALTER TABLE asks ADD COLUMN transcript TEXT;

CREATE INDEX asks_by_call ON asks (session_id, ref);
