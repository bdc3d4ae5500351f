-- The solvers' recent commands, so that one which a relay replays is not run again.
CREATE TABLE commands (
    event_id   bytea PRIMARY KEY,
    written_at timestamptz NOT NULL,
    -- Until then one replica has it in hand. Null once it is answered.
    held_until timestamptz
);

-- One row for each solver who gets digests.
CREATE TABLE digests (
    solver     text PRIMARY KEY,
    sent_at    timestamptz,
    -- Until then one replica has the next digest in hand.
    held_until timestamptz NOT NULL
);
