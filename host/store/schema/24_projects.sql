-- The project of a job's folder, as JSON. Null where nobody has looked yet.
ALTER TABLE jobs ADD COLUMN project TEXT;
