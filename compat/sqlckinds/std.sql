-- name: AddFreeAgent :execlastid
INSERT INTO players (name) VALUES ($1);
