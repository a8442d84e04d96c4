-- Ids are never reused, so a worker that outlives a deleted learner cannot write to another.
CREATE TABLE learners (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- Follows the learner through export and import.
    identity TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    settings TEXT NOT NULL,
    is_teacher INTEGER NOT NULL DEFAULT 0,
    pin_hash TEXT
) STRICT;

-- There is one set of classes, so a second teacher's profile would be a way around the PIN.
CREATE UNIQUE INDEX one_teacher ON learners (is_teacher) WHERE is_teacher;

CREATE TABLE attempts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    -- Milliseconds since 1970, UTC.
    made_at INTEGER NOT NULL,
    text TEXT NOT NULL,
    model_version TEXT NOT NULL,
    settings TEXT NOT NULL,
    score REAL NOT NULL,
    -- Four bytes a phone: its index, its count, how many were flagged, its mean score.
    sounds BLOB NOT NULL
) STRICT;

CREATE INDEX attempts_in_order ON attempts (learner, made_at);

-- Apart from `attempts`, so that listing a history reads no audio.
CREATE TABLE attempt_contents (
    attempt INTEGER PRIMARY KEY REFERENCES attempts ON DELETE CASCADE,
    assessment TEXT NOT NULL,
    wav BLOB NOT NULL
) STRICT;

-- A recording that a learner hears, and is compared with, in place of the model voice.
CREATE TABLE model_readings (
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    text TEXT NOT NULL,
    wav BLOB NOT NULL,
    UNIQUE (learner, text)
) STRICT;

-- Lesson files that a learner has opened, as they came.
CREATE TABLE received_lessons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    learner INTEGER NOT NULL REFERENCES learners ON DELETE CASCADE,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    file BLOB NOT NULL,
    UNIQUE (learner, title, text)
) STRICT;

-- A sum over a learner's attempts up to `last_attempt`. It can always be made again from them.
CREATE TABLE sound_totals (
    learner INTEGER PRIMARY KEY REFERENCES learners ON DELETE CASCADE,
    format INTEGER NOT NULL,
    last_attempt INTEGER NOT NULL,
    totals BLOB NOT NULL
) STRICT;

CREATE TABLE preferences (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    json TEXT NOT NULL
) STRICT;
