-- +goose Up

-- Who is signed in. A row opens nothing: id is a digest of the browser's cookie.
CREATE TABLE sessions (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    proof      TEXT NOT NULL, -- a digest of the password's hash, or of the provider's settings
    member_of  TEXT NOT NULL, -- groups at the provider, as JSON
    started_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
