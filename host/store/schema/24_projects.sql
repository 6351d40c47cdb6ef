-- The project of a job's folder, as JSON. Null where nobody has looked yet.
ALTER TABLE jobs ADD COLUMN project TEXT;
-- With a refinement's `project`, which is only a name.
ALTER TABLE refinements ADD COLUMN project_id TEXT;
