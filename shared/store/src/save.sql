-- One step of one case, as one statement and so one transaction. Everything hangs on `saved`: if
-- the version has moved, it is empty, nothing is written and no row is returned.
WITH saved AS (
    INSERT INTO disputes (id, version, lifecycle, holder, status, opened_at, escrow_ends_at, watch, wake_at, updated_at, state, retained_since)
    VALUES ($1, $2 + 1, $3, $4, $5, $6, $7, $8, $9, $10, $11, $21)
    ON CONFLICT (id) DO UPDATE
    SET (version, lifecycle, holder, status, opened_at, escrow_ends_at, watch, wake_at, updated_at, state, retained_since)
      = ($2 + 1, $3, $4, $5, $6, $7, $8, $9, $10, $11, $21)
    WHERE disputes.version = $2
    RETURNING id, version, updated_at
), inboxed AS (
    INSERT INTO inbox SELECT $12, $13 FROM saved WHERE $13::bytea IS NOT NULL ON CONFLICT DO NOTHING
), appended AS (
    INSERT INTO messages SELECT saved.id, (message ->> 'id')::integer, message FROM saved, jsonb_array_elements($14) AS message
), erased AS (
    -- Evidence goes with its message.
    DELETE FROM messages USING saved WHERE $22 AND dispute_id = $1
), unburied AS (
    DELETE FROM dead_letters USING saved WHERE $22 AND dispute_id = $1
), audited AS (
    INSERT INTO audit
    SELECT saved.id, saved.version, position, saved.updated_at, entry
    FROM saved, jsonb_array_elements($15) WITH ORDINALITY AS entries (entry, position)
), outboxed AS (
    INSERT INTO outbox SELECT message ->> 'id', now() + $17, message FROM saved, jsonb_array_elements($16) AS message
)
SELECT move_sessions(id, $18, $19, $20) FROM saved
