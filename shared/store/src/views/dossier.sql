SELECT state,
       to_jsonb(standing),
       (SELECT jsonb_agg(message ORDER BY id) FROM messages WHERE dispute_id = $1) AS transcript,
       (SELECT jsonb_agg(jsonb_build_object('at', (extract(epoch FROM at) * 1000)::bigint, 'entry', entry)
                         ORDER BY version, position)
        FROM audit WHERE dispute_id = $1) AS audit,
       (SELECT jsonb_agg(jsonb_build_object('message', file.message_id, 'state', file.state, 'cause', cause, 'size', size,
                                            'head', encode(coalesce(substring(bytes FOR 16), ''), 'hex')))
        FROM evidence AS file
        LEFT JOIN evidence_parts AS part ON (part.dispute_id, part.message_id, part.start) = ($1, file.message_id, 0)
        WHERE file.dispute_id = $1) AS files,
       now()
FROM disputes WHERE id = $1
