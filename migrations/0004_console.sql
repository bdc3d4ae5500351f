-- What the console sorts and filters by. `lapses_at` is `Case::escrow_lapses_at`, in milliseconds.
ALTER TABLE disputes
    ADD COLUMN lapses_at bigint GENERATED ALWAYS AS (coalesce(
        (state #>> '{session,order,escrow_ends_at}')::bigint,
        least((state ->> 'opened_at')::bigint, (state ->> 'seen_at')::bigint) + 22 * 3600 * 1000
    )) STORED,
    ADD COLUMN standing text GENERATED ALWAYS AS (CASE
        WHEN lifecycle = 'resolved' THEN 'ended'
        WHEN holder = 'human' THEN 'with_solver'
        WHEN state #>> '{session,handoff}' IS NOT NULL THEN 'handed_off'
        WHEN holder IS NULL THEN 'untaken'
        WHEN state #>> '{session,invitation}' IS NOT NULL THEN 'invited'
        ELSE 'mediating'
    END) STORED;
CREATE INDEX disputes_by_urgency ON disputes (lapses_at, id) INCLUDE (standing) WHERE standing <> 'ended';
CREATE INDEX disputes_waiting ON disputes (lapses_at, id) WHERE standing IN ('handed_off', 'untaken');
CREATE INDEX disputes_by_age ON disputes (opened_at, id);

-- One row for each message with an attachment, from the transaction that stores the message.
CREATE TABLE evidence (
    dispute_id uuid NOT NULL,
    message_id integer NOT NULL,
    party      text NOT NULL,
    trade_key  jsonb NOT NULL,
    state      text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'stored', 'failed')),
    -- When to ask ingest for it, or to ask again.
    due_at     timestamptz DEFAULT now() CHECK ((due_at IS NOT NULL) = (state = 'pending')),
    -- The jobs issued since ingest last took one up.
    unanswered integer NOT NULL DEFAULT 0,
    failures   integer NOT NULL DEFAULT 0,
    -- Why the last attempt failed. It holds no party text.
    cause      text,
    -- In bytes, decrypted. It counts against the party's share from before the first part.
    size       bigint,
    PRIMARY KEY (dispute_id, message_id),
    FOREIGN KEY (dispute_id, message_id) REFERENCES messages ON DELETE CASCADE
);
CREATE INDEX evidence_due ON evidence (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE evidence_parts (
    dispute_id uuid NOT NULL,
    message_id integer NOT NULL,
    start      bigint NOT NULL,
    bytes      bytea NOT NULL,
    PRIMARY KEY (dispute_id, message_id, start),
    FOREIGN KEY (dispute_id, message_id) REFERENCES evidence ON DELETE CASCADE
);
-- Receipts are compressed already.
ALTER TABLE evidence_parts ALTER COLUMN bytes SET STORAGE EXTERNAL;

CREATE FUNCTION expect_evidence() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO evidence (dispute_id, message_id, party, trade_key)
    SELECT id, NEW.id, party, trade_key
    FROM disputes,
         LATERAL (SELECT NEW.message ->> 'party') AS author (party),
         LATERAL (SELECT state #> '{session,order,trade_keys}' -> party) AS keys (trade_key)
    WHERE id = NEW.dispute_id AND trade_key IS NOT NULL;
    RETURN NULL;
END $$;

CREATE TRIGGER expect_evidence AFTER INSERT ON messages
FOR EACH ROW WHEN (NEW.message #>> '{author,attachment}' IS NOT NULL) EXECUTE FUNCTION expect_evidence();
