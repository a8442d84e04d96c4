-- Two students may share a name. SQLite cannot drop a UNIQUE constraint, so the table is rebuilt.
CREATE TABLE version_1_students AS SELECT * FROM students;
DROP TABLE students;

CREATE TABLE students (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    class INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
    name TEXT NOT NULL,
    -- From the class list or a table of recordings.
    roster_id TEXT,
    email TEXT,
    -- JSON arrays: the class list's other ID columns, and the participant numbers of Moodle's worksheets.
    other_ids TEXT NOT NULL DEFAULT '[]',
    submission_ids TEXT NOT NULL DEFAULT '[]'
) STRICT;

CREATE INDEX students_of_class ON students (class);

INSERT INTO students (id, class, name) SELECT id, class, name FROM version_1_students;
DROP TABLE version_1_students;

-- From a table of recordings. A learning platform's IDs are kept in `file`.
ALTER TABLE submissions ADD COLUMN given_id TEXT;
ALTER TABLE submissions ADD COLUMN given_email TEXT;
ALTER TABLE submissions ADD COLUMN is_assigned_by_teacher INTEGER NOT NULL DEFAULT 0;
-- This attempt counts, whichever others the student has.
ALTER TABLE submissions ADD COLUMN is_chosen INTEGER NOT NULL DEFAULT 0;
-- The teacher chose another attempt while this one was there.
ALTER TABLE submissions ADD COLUMN is_declined INTEGER NOT NULL DEFAULT 0;

-- SHA-256 hashes that recognise a deleted submission when its file is added again. They hold no name or audio.
CREATE TABLE deleted_submissions (
    assignment INTEGER NOT NULL REFERENCES assignments ON DELETE CASCADE,
    fingerprint BLOB NOT NULL,
    PRIMARY KEY (assignment, fingerprint)
) STRICT;

-- What the decoder found missing, as JSON. A submission that version 1 copied has no row.
CREATE TABLE submission_damage (
    submission INTEGER PRIMARY KEY REFERENCES submissions ON DELETE CASCADE,
    damage TEXT NOT NULL
) STRICT;

-- Only for a file whose channels hold different audio. submission_sounds has a copy of the one that is scored.
CREATE TABLE submission_channels (
    submission INTEGER NOT NULL REFERENCES submissions ON DELETE CASCADE,
    channel INTEGER NOT NULL,
    wav BLOB NOT NULL,
    is_chosen INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (submission, channel)
) STRICT;

-- An index on all of a table's columns is a second copy, from which a rescue restores the rows of a lost page.
CREATE INDEX learners_copy ON learners (name, identity, settings, is_teacher, pin_hash);
CREATE INDEX attempts_copy ON attempts (made_at, learner, text, model_version, settings, score, sounds);
CREATE INDEX classes_copy ON classes (name);
CREATE INDEX students_copy ON students (name, class, roster_id, email, other_ids, submission_ids);
CREATE INDEX assignments_copy ON assignments (title, class, text, settings);
CREATE INDEX submissions_copy ON submissions (
    file, assignment, student, given_name, own_text, source, digest, is_waiting, marks, summary, model_version,
    given_id, given_email, is_assigned_by_teacher, is_chosen, is_declined
);
