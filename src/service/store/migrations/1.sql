-- Never edit a migration that has been released: its checksum is in users' databases. Add the next one.
-- The words in braces are those in which SQLite and PostgreSQL differ.

-- Times are milliseconds since 1970 on the database's clock, so the replicas' clocks need not agree.
CREATE VIEW clock AS SELECT {now} AS now;

CREATE TABLE secrets (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE datasets (
    serial      {serial},
    id          TEXT   NOT NULL UNIQUE,
    points      BIGINT NOT NULL,
    title       TEXT,
    created     BIGINT NOT NULL,
    uploads     BIGINT NOT NULL DEFAULT 1,
    last_upload BIGINT NOT NULL
);

CREATE TABLE jobs (
    serial          {serial},
    id              TEXT NOT NULL UNIQUE,
    kind            TEXT NOT NULL,
    format          TEXT NOT NULL,
    idempotency_key TEXT UNIQUE,
    fingerprint     TEXT NOT NULL,
    status          TEXT NOT NULL DEFAULT 'queued',
    progress        DOUBLE PRECISION NOT NULL DEFAULT 0,
    -- Only the worker that made the latest claim may write to the job, and the next may claim it once the lease ends.
    claims          BIGINT NOT NULL DEFAULT 0,
    lease           BIGINT NOT NULL DEFAULT 0,
    crashes         BIGINT NOT NULL DEFAULT 0,
    warnings        TEXT NOT NULL DEFAULT '',
    error           TEXT,
    created         BIGINT NOT NULL,
    started         BIGINT,
    ended           BIGINT
);

CREATE INDEX jobs_by_status ON jobs (status, serial);

-- Neither database holds a value over 1 GB, so contents are kept in chunks.

CREATE TABLE dataset_chunks (
    owner BIGINT NOT NULL REFERENCES datasets ON DELETE CASCADE,
    start BIGINT NOT NULL,
    bytes {bytes} NOT NULL,
    PRIMARY KEY (owner, start)
);

CREATE TABLE order_chunks (
    owner BIGINT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    start BIGINT NOT NULL,
    bytes {bytes} NOT NULL,
    PRIMARY KEY (owner, start)
);

CREATE TABLE result_chunks (
    owner BIGINT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    start BIGINT NOT NULL,
    bytes {bytes} NOT NULL,
    PRIMARY KEY (owner, start)
);
