-- The times in which the gateway watched nothing.
CREATE TABLE downtime (since REAL NOT NULL, until REAL NOT NULL, cause TEXT NOT NULL);

-- An ask whose deadline passed meanwhile is closed late, but it waited no longer for that.
DROP TRIGGER tally_ask;
CREATE TRIGGER tally_ask AFTER UPDATE OF state ON asks WHEN old.state = 'open' AND new.state != 'open' BEGIN
    INSERT INTO tally VALUES ('asks', new.state, coalesce(new.door, 'none'), 1);
    INSERT INTO tally VALUES ('ask_seconds', new.state, '', min(new.closed_at, new.expires_at) - new.created_at);
END;
