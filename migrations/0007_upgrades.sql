-- A replica drops the fields of a case that it does not know. So a case states its format, and no
-- replica may store it in an older one. Every release retries this SQLSTATE (55000), so the input
-- goes to another replica.
CREATE FUNCTION case_format(state jsonb) RETURNS integer LANGUAGE sql IMMUTABLE
AS $$ SELECT coalesce((state ->> 'format')::integer, 1) $$;

CREATE FUNCTION refuse_older_format() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    RAISE object_not_in_prerequisite_state USING MESSAGE = format(
        'dispute %s is stored in format %s, and this replica writes format %s; finish the upgrade',
        OLD.id, case_format(OLD.state), case_format(NEW.state));
END $$;

CREATE TRIGGER format_never_decreases BEFORE UPDATE OF state ON disputes
FOR EACH ROW WHEN (case_format(NEW.state) < case_format(OLD.state)) EXECUTE FUNCTION refuse_older_format();

-- 0.1.0 claims a due timer by moving it to exactly `now()` and ten seconds. If it cannot store the
-- case, that only makes the timer late, so the row is skipped and stays due for a newer replica.
CREATE FUNCTION skip_row() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$;

CREATE TRIGGER timer_needs_newer BEFORE UPDATE OF wake_at ON disputes FOR EACH ROW
WHEN (NEW.version = OLD.version AND NEW.wake_at = now() + interval '10 seconds' AND case_format(OLD.state) > 1)
EXECUTE FUNCTION skip_row();

-- Messages that wait for a worker of a newer release.
CREATE TABLE parked_messages (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dispute_id uuid NOT NULL,
    subject    text NOT NULL,
    payload    text NOT NULL,
    since      timestamptz NOT NULL DEFAULT now(),
    -- It is back on its queue. The row stays a while, to keep `since` in case it is parked again.
    is_queued  boolean NOT NULL DEFAULT false,
    -- When to queue it again or, if it is queued, to delete the row.
    due_at     timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX parked_messages_once ON parked_messages (subject, md5(payload));
