"""The schema of memory.db. Released migrations never change: append a new one."""

MIGRATIONS: tuple[str, ...] = (
    """
    -- `number` is never reused. `fingerprint` is shared by repeats, and `matter` by the facts of one history.
    CREATE TABLE entries (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        fingerprint BLOB NOT NULL,
        matter BLOB,
        term_count INTEGER NOT NULL,
        kind TEXT NOT NULL,
        author TEXT,
        created_at TEXT NOT NULL,
        project TEXT,
        topic TEXT,
        thread TEXT,
        tags TEXT NOT NULL,
        untrusted INTEGER NOT NULL,
        repeats INTEGER NOT NULL,
        repeated_at TEXT,
        repeated_by TEXT NOT NULL,
        superseded_by TEXT,
        ref TEXT,
        subject TEXT,
        predicate TEXT,
        object TEXT,
        evidence TEXT,
        strategy TEXT,
        text TEXT NOT NULL
    );
    CREATE INDEX entries_by_fingerprint ON entries (fingerprint);
    CREATE INDEX entries_by_matter ON entries (matter) WHERE matter IS NOT NULL;
    CREATE INDEX entries_by_kind ON entries (kind, superseded_by);
    CREATE INDEX entries_by_project ON entries (project, superseded_by) WHERE project IS NOT NULL;
    CREATE INDEX entries_to_tell ON entries (project, kind, created_at, untrusted)
        WHERE superseded_by IS NULL AND (kind != 'note' OR thread IS NULL) AND NOT instr(tags, '"routine"');
    CREATE TABLE keys (key TEXT PRIMARY KEY, number INTEGER NOT NULL) WITHOUT ROWID;

    -- The terms of each entry's wording, and of its tags and topic.
    CREATE VIRTUAL TABLE keywords USING fts5(terms, tokenize = 'porter unicode61 remove_diacritics 2');
    CREATE VIRTUAL TABLE keyword_counts USING fts5vocab(keywords, row);
    CREATE VIRTUAL TABLE keyword_places USING fts5vocab(keywords, instance);
    CREATE VIRTUAL TABLE labels USING fts5(terms, tokenize = 'porter unicode61 remove_diacritics 2');
    CREATE VIRTUAL TABLE label_counts USING fts5vocab(labels, row);
    CREATE VIRTUAL TABLE label_places USING fts5vocab(labels, instance);

    -- Each model's vectors are made in the order of `number`, so its highest number says how far it has come.
    CREATE TABLE vectors (model TEXT NOT NULL, number INTEGER NOT NULL, vector BLOB NOT NULL, UNIQUE (model, number));

    -- Each entry's latest change, its removal included, for readers that follow by cursor.
    CREATE TABLE changes (position INTEGER PRIMARY KEY AUTOINCREMENT, number INTEGER NOT NULL UNIQUE);
    CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN
        REPLACE INTO changes (number) VALUES (new.number);
    END;
    CREATE TRIGGER entry_changed AFTER UPDATE ON entries BEGIN
        REPLACE INTO changes (number) VALUES (new.number);
    END;
    CREATE TRIGGER entry_forgotten AFTER DELETE ON entries BEGIN
        REPLACE INTO changes (number) VALUES (old.number);
    END;
    -- Tells such a reader that the file was replaced by another.
    CREATE TABLE origin AS SELECT random() AS stamp;
    """,
    """
    -- `project` is a name, which several projects may have. An entry is told in the one with its `project_id`.
    ALTER TABLE entries ADD COLUMN project_id TEXT;
    CREATE INDEX entries_by_project_id ON entries (project_id, project);
    DROP INDEX entries_to_tell;
    CREATE INDEX entries_to_tell ON entries (coalesce(project_id, project), kind, created_at, untrusted)
        WHERE superseded_by IS NULL AND (kind != 'note' OR thread IS NULL) AND NOT instr(tags, '"routine"');

    -- The projects in which work was done. One that is reached through a link has several names.
    CREATE TABLE projects (name TEXT NOT NULL, id TEXT NOT NULL, mark TEXT NOT NULL, PRIMARY KEY (name, id));
    CREATE INDEX projects_by_mark ON projects (mark) WHERE mark != '';
    -- Has a row until the entries from before have got their ids, which takes what state.db knows.
    CREATE TABLE unplaced AS SELECT 1 AS waits FROM entries LIMIT 1;
    """,
)
