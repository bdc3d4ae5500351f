-- The traders' own chat, as the key in one message opens it. It is deleted with that message.
CREATE TABLE trade_chats (
    dispute_id uuid NOT NULL,
    message_id integer NOT NULL,
    -- When to read it from the relays again. Null once that has stopped.
    due_at     timestamptz DEFAULT now(),
    attempts   integer NOT NULL DEFAULT 0,
    -- When a relay last answered.
    read_at    timestamptz,
    chat       jsonb NOT NULL DEFAULT '{}',
    PRIMARY KEY (dispute_id, message_id),
    FOREIGN KEY (dispute_id, message_id) REFERENCES messages ON DELETE CASCADE
);
CREATE INDEX trade_chats_due ON trade_chats (due_at) WHERE due_at IS NOT NULL;

-- The messages with each party's first three different keys. Later keys are not tried.
CREATE FUNCTION messages_with_keys(dispute uuid) RETURNS SETOF integer LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
    SELECT id FROM (
        SELECT min(id) AS id, row_number() OVER (PARTITION BY message ->> 'party' ORDER BY min(id)) AS place
        FROM messages WHERE dispute_id = dispute AND message #>> '{author,shared_key}' IS NOT NULL
        GROUP BY message ->> 'party', message #>> '{author,shared_key}'
    ) AS keys WHERE place <= 3
$$;

CREATE FUNCTION expect_trade_chat() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO trade_chats (dispute_id, message_id)
    SELECT NEW.dispute_id, NEW.id WHERE NEW.id IN (SELECT messages_with_keys(NEW.dispute_id));
    RETURN NULL;
END $$;

CREATE TRIGGER expect_trade_chat AFTER INSERT ON messages
FOR EACH ROW WHEN (NEW.message #>> '{author,shared_key}' IS NOT NULL) EXECUTE FUNCTION expect_trade_chat();

INSERT INTO trade_chats (dispute_id, message_id)
SELECT id, messages_with_keys(id) FROM disputes WHERE standing <> 'ended';

-- For the console's search.
CREATE INDEX disputes_by_order ON disputes (((state #>> '{session,order,id}')::uuid));

SELECT grant_to_readers('trade_chats');
