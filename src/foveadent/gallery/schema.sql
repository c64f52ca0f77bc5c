CREATE TABLE people (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    folded TEXT NOT NULL,    -- The id without letter case, so that p17 cannot stand beside P17
    incident TEXT NOT NULL,
    named_by TEXT NOT NULL,  -- examiner, dicom or file
    name TEXT NOT NULL,
    birth_date TEXT,
    UNIQUE (folded, incident)
);
CREATE TABLE records (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    phase TEXT NOT NULL,
    acquired TEXT,
    source TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    corrected INTEGER NOT NULL
);
CREATE INDEX records_by_person ON records (person);
CREATE INDEX records_by_hash ON records (sha256);

-- Apart from the rest, so that a search reads no pixels until it has its shortlist.
CREATE TABLE embeddings (
    record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    model TEXT NOT NULL,
    weights_sha256 TEXT NOT NULL,
    vector BLOB NOT NULL     -- Little-endian float16
);
CREATE INDEX embeddings_by_weights ON embeddings (weights_sha256);
CREATE TABLE scans (
    record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    keypoints BLOB NOT NULL,
    scan BLOB NOT NULL
);

CREATE TABLE conclusions (
    number INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    remains INTEGER REFERENCES people ON DELETE CASCADE,
    query_sha256 TEXT,
    verdict TEXT NOT NULL,
    examiner TEXT NOT NULL,
    note TEXT NOT NULL
);
CREATE TABLE audit (
    number INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    user TEXT NOT NULL,
    action TEXT NOT NULL,
    person INTEGER REFERENCES people ON DELETE SET NULL,
    sha256 TEXT,
    weights_sha256 TEXT,
    detail TEXT NOT NULL     -- Never names anyone
);

-- Changes whenever the embeddings do, so that a running server knows when to read them again.
CREATE TABLE revision (token INTEGER NOT NULL);
INSERT INTO revision VALUES (random());
CREATE TRIGGER embedding_added AFTER INSERT ON embeddings
BEGIN UPDATE revision SET token = random(); END;
CREATE TRIGGER embedding_removed AFTER DELETE ON embeddings
BEGIN UPDATE revision SET token = random(); END;
