-- Session knows that a worker of the letter's own queue handed it in. Of a letter that 0.1.0 has
-- stored, or still stores, nobody knows that.
ALTER TABLE dead_letters ADD COLUMN is_trusted boolean NOT NULL DEFAULT false;
