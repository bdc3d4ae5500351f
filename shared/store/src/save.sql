-- Changes to several cases, as one statement and so one transaction. A case whose version has moved
-- is missing from `saved`, so nothing of its change is written. The others are returned.
WITH changes AS (
    SELECT * FROM jsonb_to_recordset($1) AS change (
        id uuid, version bigint, lifecycle text, holder text, status text, opened_at timestamptz,
        escrow_ends_at timestamptz, watch jsonb, wake_at timestamptz, updated_at timestamptz,
        retained_since timestamptz, state jsonb, inbox jsonb, messages jsonb, audit jsonb, outbox jsonb,
        sessions integer[], moves text[], ends_in text, erases boolean)
), written AS (
    INSERT INTO disputes (id, version, lifecycle, holder, status, opened_at, escrow_ends_at, watch, wake_at, updated_at, retained_since, state)
    SELECT id, version, lifecycle, holder, status, opened_at, escrow_ends_at, watch, wake_at, updated_at, retained_since, state
    FROM changes
    -- Every replica locks in this order, so none deadlocks with another.
    ORDER BY id
    ON CONFLICT (id) DO UPDATE
    SET (version, lifecycle, holder, status, opened_at, escrow_ends_at, watch, wake_at, updated_at, retained_since, state)
      = (excluded.version, excluded.lifecycle, excluded.holder, excluded.status, excluded.opened_at, excluded.escrow_ends_at,
         excluded.watch, excluded.wake_at, excluded.updated_at, excluded.retained_since, excluded.state)
    WHERE disputes.version = excluded.version - 1
    RETURNING id
), saved AS (
    SELECT id, version, inbox, messages, audit, outbox, sessions, moves, ends_in, erases FROM changes JOIN written USING (id)
), inboxed AS (
    INSERT INTO inbox
    SELECT (key ->> 0)::uuid, decode(key ->> 1, 'hex') FROM saved, jsonb_array_elements(inbox) AS key
    ON CONFLICT DO NOTHING
), appended AS (
    INSERT INTO messages SELECT id, (message ->> 'id')::integer, message FROM saved, jsonb_array_elements(messages) AS message
    -- A message is stored again when the clock has gone back past its time.
    ON CONFLICT (dispute_id, id) DO UPDATE SET message = excluded.message
), erasing AS (
    SELECT array_agg(id) AS ids FROM saved WHERE erases
), erased AS (
    -- Evidence goes with its message. The first test spares the table a scan, whatever the plan.
    DELETE FROM messages WHERE (TABLE erasing) IS NOT NULL AND dispute_id = ANY ((TABLE erasing)::uuid[])
), letters_erased AS (
    DELETE FROM dead_letters WHERE (TABLE erasing) IS NOT NULL AND dispute_id = ANY ((TABLE erasing)::uuid[])
), audited AS (
    INSERT INTO audit
    SELECT id, version, position, (noted ->> 0)::timestamptz, noted -> 1
    FROM saved, jsonb_array_elements(audit) WITH ORDINALITY AS entries (noted, position)
), alerted AS (
    INSERT INTO alerts (channel, dispute_id, subject)
    SELECT alert ->> 'channel', id, alert ->> 'subject'
    FROM jsonb_array_elements($3) WITH ORDINALITY AS raised (alert, position) JOIN saved ON id = (alert ->> 'dispute')::uuid
    ORDER BY position
    ON CONFLICT DO NOTHING
), outboxed AS (
    INSERT INTO outbox SELECT message ->> 'id', now() + $2, message FROM saved, jsonb_array_elements(outbox) AS message
)
SELECT id, move_sessions(id, sessions, moves, ends_in) FROM saved
