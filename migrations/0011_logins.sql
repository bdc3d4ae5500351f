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

-- Whoever may read the messages, as the console's user does, may read the console's new tables.
DO $$
DECLARE reader oid;
BEGIN
    FOR reader IN SELECT grantee FROM pg_class, aclexplode(relacl)
                  WHERE pg_class.oid = 'messages'::regclass AND privilege_type = 'SELECT' AND grantee NOT IN (0, relowner)
    LOOP
        EXECUTE format('GRANT SELECT ON trade_chats, logins, visits TO %s', reader::regrole);
    END LOOP;
END $$;
