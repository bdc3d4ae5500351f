-- Cases that cannot be stepped while others can. There is no foreign key, which a lock on the case's
-- row would block.
CREATE TABLE stuck_cases (
    dispute_id uuid PRIMARY KEY,
    -- It holds no party text.
    cause      text NOT NULL,
    since      timestamptz NOT NULL DEFAULT now(),
    retry_at   timestamptz NOT NULL,
    -- When to tell the solvers, or to remind them.
    tell_at    timestamptz NOT NULL,
    is_told    boolean NOT NULL DEFAULT false,
    -- The phones have rung, and the direct messages are still to go.
    is_alerted boolean NOT NULL DEFAULT false
);

-- One row, which readiness rewrites to learn whether a commit reaches the disk.
CREATE TABLE write_check (at timestamptz NOT NULL);
INSERT INTO write_check VALUES (now());
