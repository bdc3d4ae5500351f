-- Gives each row with one of the hashes in $1 its first twin: the same hash in a dispute over another
-- order. A dispute that has ended gets no twin that was sent after its own.
WITH twins AS (
    SELECT own.dispute_id, own.message_id, own.hash, twin.dispute_id AS other_id
    FROM proof_hashes AS own
    JOIN disputes ON id = own.dispute_id,
    LATERAL (SELECT dispute_id FROM proof_hashes AS other
             WHERE other.hash = own.hash AND other.is_compared AND other.dispute_id <> own.dispute_id
               AND (other.order_id = own.order_id) IS NOT TRUE
               AND (lifecycle <> 'resolved' OR other.sent_at <= own.sent_at)
             ORDER BY other.sent_at LIMIT 1) AS twin
    WHERE own.hash = ANY ($1) AND own.is_compared AND own.other_id IS NULL
    -- Every replica locks in this order, so none deadlocks with another.
    ORDER BY own.dispute_id, own.message_id, own.hash
    FOR NO KEY UPDATE OF own
)
UPDATE proof_hashes AS own SET other_id = twins.other_id FROM twins
WHERE (own.dispute_id, own.message_id, own.hash) = (twins.dispute_id, twins.message_id, twins.hash)
