-- The clock that stored times go by: it read `offset_s` when the machine's start named `boot` began.
CREATE TABLE clock (only INTEGER PRIMARY KEY CHECK (only = 1), boot TEXT NOT NULL, offset_s REAL NOT NULL);
-- Each time that the clock was set: the event that says so, what it read afterwards, and by how much it moved.
CREATE TABLE clock_steps (event INTEGER PRIMARY KEY, at REAL NOT NULL, seconds REAL NOT NULL);
