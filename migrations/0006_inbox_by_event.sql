-- An event is let in once, whatever the dispute: a trade key that is used again brings the messages
-- of its earlier disputes along.
CREATE INDEX inbox_by_event ON inbox (event_id);
