-- name: GetAuthor :one
-- cache:get tags=author(id)
SELECT * FROM authors WHERE id = $1;

-- name: GetAuthorByEmail :one
-- cache:get tags=author(ret.ID)
SELECT * FROM authors WHERE email = $1;

-- name: GetAuthors :many
-- cache:batch ids of=GetAuthor by=ID
SELECT * FROM authors WHERE id = ANY(@ids::bigint[]);

-- name: CreateAuthor :one
-- cache:evict author(ret.ID)
INSERT INTO authors (email, name, bio) VALUES ($1, $2, $3) RETURNING *;

-- name: RenameAuthor :exec
-- cache:evict author(arg.ID)
UPDATE authors SET name = $2 WHERE id = $1;

-- name: DeleteAuthor :exec
-- cache:evict author(id) ListBooks(id)
DELETE FROM authors WHERE id = $1;

-- name: GetBook :one
-- cache:get tags=author(ret.Book.AuthorID)
SELECT sqlc.embed(books), authors.name AS author
FROM books JOIN authors ON authors.id = books.author_id
WHERE books.id = $1;

-- name: ListBooks :many
-- cache:get ttl=1m
SELECT * FROM books WHERE author_id = $1 ORDER BY title;

-- name: CreateBook :one
-- cache:evict GetBook(ret.ID) ListBooks(arg.AuthorID)
INSERT INTO books (author_id, title, price, published, genres, details) VALUES ($1, $2, $3, $4, $5, $6) RETURNING *;

-- name: SetPrice :one
-- cache:put GetBook(arg.ID)
-- cache:evict ListBooks(ret.AuthorID)
UPDATE books SET price = $2 WHERE id = $1 RETURNING *;
