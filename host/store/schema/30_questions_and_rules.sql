-- All but `remembered` are JSON. `answers` has a list of texts for each of `questions`, in their order.
ALTER TABLE asks ADD COLUMN questions TEXT NOT NULL DEFAULT '[]';
ALTER TABLE asks ADD COLUMN answers TEXT;
ALTER TABLE asks ADD COLUMN rules TEXT NOT NULL DEFAULT '{}';
ALTER TABLE asks ADD COLUMN remembered TEXT;

ALTER TABLE ask_secrets ADD COLUMN answers TEXT;
