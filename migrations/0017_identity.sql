-- The node's key and Tregua's own, from the first start that had both.
CREATE TABLE identity (
    node        bytea NOT NULL,
    own         bytea NOT NULL,
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row)
);

-- The last day's events to solvers and observers. A trigger adds them, so that those which a replica
-- of an older release permits are here too.
CREATE TABLE sealed_events (
    id bytea PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT now()
);

CREATE FUNCTION note_seals() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO sealed_events
    SELECT decode(id, 'hex')
    FROM jsonb_path_query(NEW.state, '$.deliveries[*] ? (@.to.role != "party").seal.json') AS event,
         substring(event #>> '{}' FROM '"id":"([0-9a-f]+)"') AS id
    WHERE length(id) = 64
    ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;

CREATE TRIGGER note_seals AFTER UPDATE OF state ON disputes FOR EACH ROW
WHEN (jsonb_path_exists(NEW.state, '$.deliveries[*] ? (@.to.role != "party").seal.json'))
EXECUTE FUNCTION note_seals();

-- Another installation on our key. After a day with no sign of it, the next sign starts anew.
CREATE TABLE twin (
    first_event  bytea NOT NULL,
    last_seen_at timestamptz NOT NULL,
    is_only_row  boolean PRIMARY KEY DEFAULT true CHECK (is_only_row)
);

SELECT grant_to_readers('identity'), grant_to_readers('twin');
