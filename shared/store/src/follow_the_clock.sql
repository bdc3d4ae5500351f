-- $1 is the latest time that the caller has read, and $2 how far back counts as a jump. Of several
-- replicas that find the stored time in the future, only the first moves anything.
WITH jump AS (
    SELECT greatest(seen_at, $1) - clock_timestamp() AS lead FROM clock
    WHERE greatest(seen_at, $1) > clock_timestamp() + $2
    FOR UPDATE
), noted AS (
    UPDATE clock SET seen_at = now() WHERE EXISTS (TABLE jump)
), cases AS (
    -- The step that follows brings the case itself back.
    UPDATE disputes SET wake_at = now()
    WHERE EXISTS (TABLE jump)
      AND id IN (SELECT id FROM disputes WHERE wake_at > now() FOR NO KEY UPDATE SKIP LOCKED)
), jobs AS (
    UPDATE outbox SET due_at = due_at - lead FROM jump WHERE due_at > now()
), files AS (
    UPDATE evidence SET due_at = due_at - lead, read_due_at = read_due_at - lead
    FROM jump WHERE greatest(due_at, read_due_at) > now()
), hashes AS (
    UPDATE proof_to_hash SET due_at = due_at - lead FROM jump WHERE due_at > now()
), chats AS (
    UPDATE trade_chats SET due_at = due_at - lead FROM jump WHERE due_at > now()
), parked AS (
    UPDATE parked_messages SET due_at = due_at - lead, since = least(since, now()) FROM jump WHERE due_at > now()
), stuck AS (
    UPDATE stuck_cases SET retry_at = now(), tell_at = tell_at - lead, since = least(since, now()) FROM jump
), channels AS (
    UPDATE alert_channels SET free_at = free_at - lead FROM jump WHERE free_at > now()
), raised AS (
    UPDATE alerts SET raised_at = now() FROM jump WHERE raised_at > now()
), answers AS (
    UPDATE commands SET held_until = held_until - lead FROM jump WHERE held_until > now()
), digested AS (
    UPDATE digests SET held_until = held_until - lead, sent_at = CASE WHEN sent_at > now() THEN now() ELSE sent_at END
    FROM jump WHERE greatest(held_until, sent_at) > now()
), links AS (
    UPDATE logins SET expires_at = expires_at - lead FROM jump WHERE pass_hash IS NULL
)
SELECT extract(epoch FROM lead)::float8 FROM jump
