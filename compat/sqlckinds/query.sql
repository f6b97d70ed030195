-- name: GetPlayer :one
SELECT sqlc.embed(players), sqlc.embed(teams) FROM players JOIN teams ON teams.id = players.team_id
WHERE players.id = $1;

-- name: ListTeam :many
SELECT * FROM players WHERE team_id = $1 ORDER BY id;

-- name: Names :many
SELECT name FROM players WHERE id = ANY(@ids::bigint[]) ORDER BY id;

-- name: GetPlayers :many
-- cache:batch ids by=ID
SELECT * FROM players WHERE id = ANY(@ids::bigint[]) ORDER BY id;

-- name: CountByRole :one
SELECT count(*) FROM players WHERE role = sqlc.narg(role);

-- name: CountTransfers :one
SELECT count(*) FROM transfers;

-- name: LockPlayer :one
SELECT id FROM players WHERE id = $1 FOR UPDATE;

-- name: SaveTeam :exec
INSERT INTO teams (id, title) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET title = excluded.title;

-- name: AddPlayer :one
INSERT INTO players (team_id, name, role) VALUES ($1, $2, $3) RETURNING id;

-- name: RenamePlayer :execrows
UPDATE players SET name = $2 WHERE id = $1;

-- name: Demote :one
-- sqlc takes a cast for NOT NULL, so this fails to scan after it has written.
UPDATE players SET role = NULL WHERE name = $1 AND id = $2 RETURNING role::text, team_id;

-- name: DropTeam :execresult
DELETE FROM teams WHERE id = $1;

-- name: DropPlayer :exec
-- cache:insert transfers(player_id=id)
DELETE FROM players WHERE id = $1;
