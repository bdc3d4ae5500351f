-- One row: about the latest time that the server's clock has shown. A session replica that finds it
-- in the future knows that the clock has gone back, even if no replica ran meanwhile.
CREATE TABLE clock (
    is_only boolean PRIMARY KEY DEFAULT true CHECK (is_only),
    seen_at timestamptz NOT NULL
);

INSERT INTO clock (seen_at) VALUES (now());
