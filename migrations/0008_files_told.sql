-- Whether the case has been told that the file is stored, or has failed.
ALTER TABLE evidence ADD COLUMN told boolean NOT NULL DEFAULT false;
UPDATE evidence SET told = true FROM disputes
WHERE id = dispute_id AND lifecycle = 'resolved' AND evidence.state <> 'pending';

CREATE INDEX evidence_untold ON evidence (dispute_id) WHERE state <> 'pending' AND NOT told;
