-- Where a request acts, as it was when it was made. An older ask's folder is not known, since its session may have moved.
ALTER TABLE asks ADD COLUMN folder TEXT;
ALTER TABLE asks ADD COLUMN branch TEXT;
ALTER TABLE asks ADD COLUMN slot INTEGER;
ALTER TABLE asks ADD COLUMN began_in TEXT;
ALTER TABLE asks ADD COLUMN detail_kind TEXT NOT NULL DEFAULT 'note';

UPDATE asks SET slot = (SELECT slot FROM sessions WHERE id = session_id) WHERE state = 'open';
UPDATE asks SET detail_kind = 'diff' WHERE instr(char(10) || detail, char(10) || '@@');
UPDATE asks SET detail_kind = 'content' WHERE text LIKE 'write % bytes)';
