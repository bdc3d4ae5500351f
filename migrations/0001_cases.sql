-- One row a dispute. `state` is the case as the core reads it; the other columns repeat the parts
-- of it that queries need, and are written in the same statement.
CREATE TABLE disputes (
    id             uuid PRIMARY KEY,
    version        bigint NOT NULL CHECK (version > 0),
    lifecycle      text NOT NULL CHECK (lifecycle IN ('new', 'notified', 'taken', 'resolved')),
    holder         text CHECK (holder IN ('tregua', 'human')),
    status         text NOT NULL,
    opened_at      timestamptz NOT NULL,
    escrow_ends_at timestamptz,
    -- What ingest should follow. Null once the dispute has ended.
    watch          jsonb,
    wake_at        timestamptz,
    created_at     timestamptz NOT NULL DEFAULT now(),
    updated_at     timestamptz NOT NULL,
    state          jsonb NOT NULL
);
CREATE INDEX disputes_due ON disputes (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX disputes_watched ON disputes (id) WHERE watch IS NOT NULL;

CREATE TABLE sessions (
    dispute_id uuid NOT NULL REFERENCES disputes,
    number     integer NOT NULL,
    state      text NOT NULL,
    PRIMARY KEY (dispute_id, number)
);
CREATE UNIQUE INDEX sessions_one_open ON sessions (dispute_id) WHERE state <> 'closed';

-- The party channels. Rows are only ever added.
CREATE TABLE messages (
    dispute_id uuid NOT NULL REFERENCES disputes,
    id         integer NOT NULL,
    message    jsonb NOT NULL,
    PRIMARY KEY (dispute_id, id)
);

-- The relay events that have been applied. A solver's feedback is under the nil UUID.
CREATE TABLE inbox (
    dispute_id uuid NOT NULL,
    event_id   bytea NOT NULL,
    PRIMARY KEY (dispute_id, event_id)
);

-- Jobs that are committed and may not be on NATS yet. Until `due_at` one replica has each in hand.
CREATE TABLE outbox (
    id      text PRIMARY KEY,
    due_at  timestamptz NOT NULL,
    message jsonb NOT NULL
);

-- What happened and why. It holds no party text.
CREATE TABLE audit (
    dispute_id uuid NOT NULL REFERENCES disputes,
    version    bigint NOT NULL,
    position   integer NOT NULL,
    at         timestamptz NOT NULL,
    entry      jsonb NOT NULL,
    PRIMARY KEY (dispute_id, version, position)
);
CREATE INDEX audit_briefs ON audit ((entry #>> '{to,key}'), at) WHERE entry -> 'brief' = 'true';

CREATE TABLE dead_letters (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dispute_id uuid NOT NULL,
    subject    text NOT NULL,
    cause      text NOT NULL,
    payload    text NOT NULL,
    at         timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX dead_letters_once ON dead_letters (subject, md5(payload));
