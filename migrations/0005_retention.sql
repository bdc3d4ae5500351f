-- `Case::retained_since`: when the retention period starts. Null while the case is at work, and
-- once it is erased. It is a start and not a deadline, so that a new setting reaches every case.
ALTER TABLE disputes ADD COLUMN retained_since timestamptz;
-- The core has the last word on each case, so a date that is too early deletes nothing.
UPDATE disputes SET retained_since = opened_at WHERE wake_at IS NULL;
CREATE INDEX disputes_retained ON disputes (retained_since) WHERE retained_since IS NOT NULL;

CREATE INDEX dead_letters_by_dispute ON dead_letters (dispute_id);
