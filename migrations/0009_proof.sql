-- The reading of a stored file.
ALTER TABLE evidence
    -- When to ask a reader for it, or to ask again. Null once the case has the reading.
    ADD COLUMN read_due_at   timestamptz DEFAULT now(),
    -- The jobs issued since a reader last took one up.
    ADD COLUMN read_jobs     integer NOT NULL DEFAULT 0,
    -- How many times a reader has been given the whole file.
    ADD COLUMN read_attempts integer NOT NULL DEFAULT 0;
UPDATE evidence SET read_due_at = NULL FROM disputes WHERE id = dispute_id AND lifecycle = 'resolved';
CREATE INDEX evidence_unread ON evidence (read_due_at) WHERE state = 'stored' AND read_due_at IS NOT NULL;

-- This installation's key for `proof_hashes`. It is in the database so that a backup carries it.
CREATE TABLE proof_key (
    key         bytea NOT NULL,
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row)
);
INSERT INTO proof_key VALUES (uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()));

-- The HMAC of each file and of each payment reference. Retention deletes it with its message.
CREATE TABLE proof_hashes (
    dispute_id  uuid NOT NULL,
    message_id  integer NOT NULL,
    kind        text NOT NULL CHECK (kind IN ('file', 'reference')),
    hash        bytea NOT NULL,
    -- False for a reference that two honest payments may share. The console still finds it.
    is_compared boolean NOT NULL,
    order_id    uuid,
    sent_at     timestamptz NOT NULL,
    -- Another dispute that has the same hash, and whether this one's case has been told so.
    other_id    uuid,
    told        boolean NOT NULL DEFAULT false,
    PRIMARY KEY (dispute_id, message_id, hash),
    FOREIGN KEY (dispute_id, message_id) REFERENCES messages ON DELETE CASCADE
);
CREATE INDEX proof_hashes_by_hash ON proof_hashes (hash, sent_at);
CREATE INDEX proof_hashes_untold ON proof_hashes (dispute_id) WHERE other_id IS NOT NULL AND NOT told;

-- The files, and the messages that may hold a reference, that are still to be hashed. Triggers add
-- them, so none is missed through a crash, or because an older release stored it.
CREATE TABLE proof_to_hash (
    dispute_id uuid NOT NULL,
    message_id integer NOT NULL,
    kind       text NOT NULL CHECK (kind IN ('file', 'reference')),
    due_at     timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (dispute_id, message_id, kind),
    FOREIGN KEY (dispute_id, message_id) REFERENCES messages ON DELETE CASCADE
);
CREATE INDEX proof_to_hash_due ON proof_to_hash (due_at);

CREATE FUNCTION may_hold_reference(message jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE
AS $$ SELECT message #>> '{author,by}' = 'party' AND message ->> 'text' ~ '[0-9]' $$;

CREATE FUNCTION hash_references() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO proof_to_hash VALUES (NEW.dispute_id, NEW.id, 'reference');
    RETURN NULL;
END $$;

CREATE TRIGGER hash_references AFTER INSERT ON messages
FOR EACH ROW WHEN (may_hold_reference(NEW.message)) EXECUTE FUNCTION hash_references();

CREATE FUNCTION hash_file() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO proof_to_hash VALUES (NEW.dispute_id, NEW.message_id, 'file') ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;

CREATE TRIGGER hash_file AFTER UPDATE OF state ON evidence
FOR EACH ROW WHEN (NEW.state = 'stored' AND OLD.state <> 'stored') EXECUTE FUNCTION hash_file();

INSERT INTO proof_to_hash
SELECT dispute_id, id, 'reference' FROM messages WHERE may_hold_reference(message)
UNION ALL
SELECT dispute_id, message_id, 'file' FROM evidence WHERE state = 'stored';

-- Lets whoever may read the messages, as the console's user does, read a new table too.
CREATE FUNCTION grant_to_readers(new_table regclass) RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE reader oid;
BEGIN
    FOR reader IN SELECT grantee FROM pg_class, aclexplode(relacl)
                  WHERE pg_class.oid = 'messages'::regclass AND privilege_type = 'SELECT' AND grantee NOT IN (0, relowner)
    LOOP
        EXECUTE format('GRANT SELECT ON %s TO %s', new_table, reader::regrole);
    END LOOP;
END $$;

SELECT grant_to_readers('proof_key'), grant_to_readers('proof_hashes');
