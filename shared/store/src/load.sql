-- A row for each wanted case, stored or not, in the order asked. The `LIMIT`s keep the planner to the
-- indexes. A case of a format above $2 comes without its JSON, which the caller may be unable to parse.
SELECT version,
       format,
       CASE WHEN format <= $2 THEN state END AS state,
       (SELECT jsonb_agg(message ORDER BY id) FROM messages WHERE dispute_id = wanted.id AND format <= $2) AS transcript,
       (SELECT jsonb_agg(key)
        FROM jsonb_array_elements(keys) AS key,
             LATERAL (SELECT FROM inbox
                      WHERE event_id = decode(key ->> 1, 'hex') LIMIT 1) AS found) AS seen,
       clock_timestamp()
FROM ROWS FROM (jsonb_to_recordset($1) AS (id uuid, keys jsonb)) WITH ORDINALITY AS wanted (id, keys, place)
LEFT JOIN LATERAL (SELECT version, case_format(state) AS format, state FROM disputes WHERE id = wanted.id LIMIT 1) AS stored ON true
ORDER BY place
