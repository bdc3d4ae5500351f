-- The state tables, so that the database refuses an illegal move whoever attempts it.
CREATE TABLE legal_transitions (
    machine    text NOT NULL,
    from_state text NOT NULL,
    to_state   text NOT NULL,
    PRIMARY KEY (machine, from_state, to_state)
);

INSERT INTO legal_transitions
SELECT machine, from_state, unnest(to_states)
FROM (VALUES
    ('dispute', 'new',      '{notified,taken,resolved}'::text[]),
    ('dispute', 'notified', '{taken,resolved}'),
    ('dispute', 'taken',    '{resolved,new}'),
    ('dispute', 'resolved', '{new}'),
    ('session', 'none',                   '{opening}'),
    ('session', 'opening',                '{awaiting_response,escalation_recommended,superseded_by_human,closed}'),
    ('session', 'awaiting_response',      '{classified,escalation_recommended,superseded_by_human,closed}'),
    ('session', 'classified',             '{follow_up_pending,summary_pending,awaiting_response,escalation_recommended,superseded_by_human,closed}'),
    ('session', 'follow_up_pending',      '{awaiting_response,escalation_recommended,superseded_by_human,closed}'),
    ('session', 'summary_pending',        '{summary_delivered,awaiting_response,escalation_recommended,superseded_by_human,closed}'),
    ('session', 'summary_delivered',      '{escalation_recommended,closed}'),
    ('session', 'escalation_recommended', '{closed}'),
    ('session', 'superseded_by_human',    '{closed}')
) AS legal (machine, from_state, to_states);

CREATE FUNCTION require_legal(of_machine text, was text, becomes text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF (was <> becomes OR was = 'none') AND NOT EXISTS (
        SELECT FROM legal_transitions WHERE (machine, from_state, to_state) = (of_machine, was, becomes)
    ) THEN
        RAISE check_violation USING MESSAGE = format('illegal %s transition: %s -> %s', of_machine, was, becomes);
    END IF;
END $$;

CREATE FUNCTION guard_dispute() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM require_legal('dispute', OLD.lifecycle, NEW.lifecycle);
    RETURN NEW;
END $$;

CREATE TRIGGER legal_lifecycle BEFORE UPDATE OF lifecycle ON disputes
FOR EACH ROW WHEN (OLD.lifecycle <> NEW.lifecycle) EXECUTE FUNCTION guard_dispute();

CREATE FUNCTION guard_session() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM require_legal('session', coalesce(OLD.state, 'none'), NEW.state);
    RETURN NEW;
END $$;

CREATE TRIGGER legal_state BEFORE INSERT OR UPDATE OF state ON sessions
FOR EACH ROW EXECUTE FUNCTION guard_session();

-- One step can pass through several states. Each move is its own write, so each is checked; and
-- the last must be where the case says that it is, so that no move can go unwritten.
CREATE FUNCTION move_sessions(dispute uuid, numbers integer[], states text[], ends_in text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    reached text;
BEGIN
    FOR i IN 1 .. cardinality(numbers) LOOP
        UPDATE sessions SET state = states[i] WHERE (dispute_id, number) = (dispute, numbers[i]);
        IF NOT FOUND THEN
            INSERT INTO sessions VALUES (dispute, numbers[i], states[i]);
        END IF;
    END LOOP;
    SELECT state INTO reached FROM sessions WHERE dispute_id = dispute ORDER BY number DESC LIMIT 1;
    IF reached IS DISTINCT FROM ends_in THEN
        RAISE check_violation USING MESSAGE = format('illegal session transition: %s -> %s, unrecorded', reached, ends_in);
    END IF;
END $$;
