-- Whether all that a session's turn left in the background are commands, which may be servers.
ALTER TABLE sessions ADD COLUMN only_commands INTEGER NOT NULL DEFAULT 0;

-- Two terminals may have one conversation open, and then write the same file.
CREATE INDEX sessions_by_transcript ON sessions (transcript) WHERE transcript NOTNULL;
