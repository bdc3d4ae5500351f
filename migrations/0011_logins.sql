-- A solver's personal link to the console, and then the login that it was exchanged for. Only
-- hashes are kept, so whoever reads this table can use neither.
CREATE TABLE logins (
    link_hash  bytea PRIMARY KEY,
    solver     jsonb NOT NULL,
    -- Of the browser's cookie. Null until the link is used.
    pass_hash  bytea UNIQUE,
    -- The link's end, and once it is used, the login's.
    expires_at timestamptz NOT NULL
);

-- Who opened which dispute, or which of its files, in the console.
CREATE TABLE visits (
    -- The console chooses it, so that a visit that is reported twice is stored once.
    id         bigint PRIMARY KEY,
    at         timestamptz NOT NULL,
    -- In hex. Null for whoever used the shared token.
    solver     text,
    dispute_id uuid NOT NULL,
    -- The message with the file. Null for the dispute's page.
    message_id integer
);
CREATE INDEX visits_by_time ON visits (at);
CREATE INDEX visits_by_dispute ON visits (dispute_id, at);

SELECT grant_to_readers('logins'), grant_to_readers('visits');
