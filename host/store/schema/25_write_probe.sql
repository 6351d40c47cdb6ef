-- Rewritten to find out whether the disk takes writes again. It is larger than an ordinary commit, so that the last
-- few free pages of a full disk do not pass for room.
CREATE TABLE write_probe (padding BLOB NOT NULL);
INSERT INTO write_probe VALUES (zeroblob(65536));
