-- Times are in milliseconds. A dispute that was over when Tregua first saw it has no waits.
WITH period AS MATERIALIZED (
    SELECT id, status,
           holder IS NOT DISTINCT FROM 'human' AS held_by_human,
           state #>> '{session,order,fiat_amount}' IS NOT NULL AS mediated,
           coalesce(state #>> '{session,handoff,reason_2}', state #>> '{session,handoff,reason}') AS handoff,
           (state #>> '{session,handoff,at}')::bigint AS handed_off,
           (state ->> 'opened_at')::bigint AS opened,
           CASE WHEN lifecycle = 'resolved' AND (state -> 'alerted')::boolean
                THEN (state ->> 'revised_at')::bigint END AS ended
    FROM disputes WHERE opened_at >= $1
), waits (wait, ms) AS (
    SELECT 'opening_to_greeting', (
        SELECT (message ->> 'at')::bigint FROM messages
        WHERE dispute_id = period.id AND message #>> '{author,by}' = 'tregua' AND (message ->> 'at')::bigint >= opened - 60000
        ORDER BY id LIMIT 1
    ) - opened FROM period WHERE mediated
    UNION ALL
    SELECT 'opening_to_handoff', handed_off - opened FROM period
    UNION ALL
    SELECT 'handoff_to_solver', (
        SELECT (extract(epoch FROM max(at)) * 1000)::bigint FROM audit
        WHERE dispute_id = period.id AND entry @> '{"kind": "taken", "by": "human"}'
    ) - handed_off FROM period WHERE handed_off IS NOT NULL AND held_by_human
    UNION ALL
    SELECT 'opening_to_end', ended - opened FROM period
), timed AS (
    SELECT wait, greatest(ms, 0) AS ms, width_bucket(ms, $2::bigint[]) AS bucket FROM waits WHERE ms IS NOT NULL
), counted AS (
    SELECT wait, bucket, count(*) FROM timed GROUP BY wait, bucket
), summed AS (
    SELECT wait,
           percentile_disc(0.5) WITHIN GROUP (ORDER BY ms) AS median_ms,
           percentile_disc(0.9) WITHIN GROUP (ORDER BY ms) AS p90_ms,
           ARRAY (SELECT coalesce(count, 0) FROM generate_series(0, cardinality($2::bigint[])) AS slot
                  LEFT JOIN counted ON counted.wait = timed.wait AND bucket = slot ORDER BY slot) AS buckets
    FROM timed GROUP BY wait
), tallies AS (
    SELECT status, mediated, held_by_human, handoff, count(*) FROM period GROUP BY 1, 2, 3, 4
)
SELECT (SELECT coalesce(jsonb_agg(tallies), '[]') FROM tallies), (SELECT coalesce(jsonb_agg(summed), '[]') FROM summed)
