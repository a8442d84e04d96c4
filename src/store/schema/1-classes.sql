CREATE TABLE classes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL
) STRICT;

CREATE TABLE students (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    class INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
    name TEXT NOT NULL,
    UNIQUE (class, name)
) STRICT;

CREATE TABLE assignments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    class INTEGER NOT NULL REFERENCES classes ON DELETE CASCADE,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    settings TEXT NOT NULL
) STRICT;

CREATE TABLE assignment_readings (
    assignment INTEGER PRIMARY KEY REFERENCES assignments ON DELETE CASCADE,
    wav BLOB NOT NULL
) STRICT;

-- A row is written when its file is dropped, then copied, then scored, so work can resume from any step.
-- Of a student's rows, the one with the higher id is the later.
CREATE TABLE submissions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    assignment INTEGER NOT NULL REFERENCES assignments ON DELETE CASCADE,
    student INTEGER REFERENCES students ON DELETE CASCADE,
    file TEXT NOT NULL,
    -- The name that came with the file, which may match nobody.
    given_name TEXT,
    -- Only where a table gave another text than the assignment's.
    own_text TEXT,
    -- Where the file is, until it has been copied.
    source TEXT,
    digest BLOB,
    is_waiting INTEGER NOT NULL DEFAULT 1,
    marks TEXT,
    -- Made from the result and the marks, so that listing a class reads no results.
    summary TEXT,
    model_version TEXT NOT NULL DEFAULT ''
) STRICT;

CREATE INDEX submissions_of_assignment ON submissions (assignment);
CREATE INDEX submissions_of_student ON submissions (student);

CREATE TABLE submission_sounds (
    submission INTEGER PRIMARY KEY REFERENCES submissions ON DELETE CASCADE,
    wav BLOB NOT NULL
) STRICT;

-- The machine's own, never changed by a teacher's marks.
CREATE TABLE submission_results (
    submission INTEGER PRIMARY KEY REFERENCES submissions ON DELETE CASCADE,
    assessment TEXT NOT NULL
) STRICT;
