-- name: CopyPlayers :copyfrom
INSERT INTO players (team_id, name) VALUES ($1, $2);

-- name: RenamePlayers :batchexec
UPDATE players SET name = $2 WHERE id = $1;

-- name: Sign :batchone
UPDATE players SET team_id = $2 WHERE id = $1 RETURNING name;

-- name: Promote :batchmany
UPDATE players SET role = 'owner' WHERE team_id = $1 RETURNING id;

-- name: BatchNames :batchone
SELECT name FROM players WHERE id = $1;
