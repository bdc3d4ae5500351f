-- The outbox of phone alerts. A row says what to tell, and the alert is worded from the case when it
-- is sent. So it holds no text, and no channel's address.
CREATE TABLE alerts (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    channel    text NOT NULL,
    dispute_id uuid NOT NULL REFERENCES disputes,
    subject    text NOT NULL,
    raised_at  timestamptz NOT NULL DEFAULT now(),
    attempts   integer NOT NULL DEFAULT 0
);
-- Nothing piles up behind a dead channel: a subject waits once for each dispute, and a handoff that
-- waits stands for its reminders.
CREATE UNIQUE INDEX alerts_once ON alerts (
    channel, dispute_id, (CASE subject WHEN 'reminder' THEN 'handed_off' ELSE subject END)
);

-- What the replicas share about each channel.
CREATE TABLE alert_channels (
    name          text PRIMARY KEY,
    -- Until then a replica is sending, or the service wants a pause.
    free_at       timestamptz NOT NULL,
    -- These three are about the attempts since the last one that worked.
    failures      integer NOT NULL DEFAULT 0,
    failing_since timestamptz,
    cause         text
);
