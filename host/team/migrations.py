"""The schema of team.db. Released migrations never change: append a new one."""

MIGRATIONS: tuple[str, ...] = (
    """
    CREATE TABLE members (
        team TEXT NOT NULL,
        name TEXT NOT NULL,
        delivery TEXT NOT NULL,
        joined_at REAL NOT NULL,
        PRIMARY KEY (team, name)
    );
    -- Where a name is remembered. `agent` is a CLI's name, or '' for any.
    CREATE TABLE seats (
        team TEXT NOT NULL,
        name TEXT NOT NULL,
        project TEXT NOT NULL,
        agent TEXT NOT NULL,
        PRIMARY KEY (team, name, project, agent),
        FOREIGN KEY (team, name) REFERENCES members ON DELETE CASCADE
    );
    -- `holder` is JSON: see host.team.records.Holder.
    CREATE TABLE roles (
        team TEXT NOT NULL,
        name TEXT NOT NULL,
        holder TEXT NOT NULL,
        PRIMARY KEY (team, name),
        FOREIGN KEY (team, name) REFERENCES members ON DELETE CASCADE
    );
    CREATE TABLE messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        team TEXT NOT NULL,
        sender TEXT NOT NULL,
        recipient TEXT NOT NULL,
        state TEXT NOT NULL,
        created_at REAL NOT NULL,
        read_at REAL,
        chain INTEGER,
        hop INTEGER NOT NULL,
        reply_to INTEGER,
        job TEXT,
        key TEXT,
        text TEXT NOT NULL,
        UNIQUE (team, key)
    );
    CREATE INDEX mailboxes ON messages (team, recipient, id) WHERE state = 'unread';
    CREATE INDEX held_messages ON messages (team, recipient) WHERE state = 'held';
    CREATE INDEX history ON messages (team, created_at, id);
    -- A chain has the id of its first message, and a row here from its second hop on.
    CREATE TABLE chains (
        id INTEGER PRIMARY KEY,
        deepest INTEGER NOT NULL,
        excused INTEGER NOT NULL DEFAULT 0,
        stopped INTEGER NOT NULL DEFAULT 0
    );
    -- What each name's next message is taken to answer.
    CREATE TABLE causes (
        team TEXT NOT NULL,
        name TEXT NOT NULL,
        chain INTEGER NOT NULL,
        hop INTEGER NOT NULL,
        at REAL NOT NULL,
        answered INTEGER NOT NULL,
        PRIMARY KEY (team, name)
    );
    -- `state` is JSON: see host.team.listener.ListenerState.
    CREATE TABLE listeners (
        agent TEXT NOT NULL,
        session TEXT NOT NULL,
        at REAL NOT NULL,
        state TEXT NOT NULL,
        PRIMARY KEY (agent, session)
    );
    CREATE TABLE reports (
        message INTEGER PRIMARY KEY REFERENCES messages,
        state TEXT NOT NULL,
        result TEXT NOT NULL
    );
    CREATE INDEX job_messages ON messages (job) WHERE job IS NOT NULL;
    -- The gateway copies these into its event log. `origin` tells this file from one that took its place.
    CREATE TABLE changes (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        at REAL NOT NULL,
        type TEXT NOT NULL,
        subject TEXT NOT NULL,
        data TEXT NOT NULL
    );
    CREATE TABLE origin (id TEXT NOT NULL);
    INSERT INTO origin VALUES (hex(randomblob(8)));
    """,
)
