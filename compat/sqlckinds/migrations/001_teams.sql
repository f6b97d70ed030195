-- +goose Up
CREATE TYPE role AS ENUM ('member', 'owner');
CREATE TABLE teams (id uuid PRIMARY KEY, title text NOT NULL);
CREATE TABLE players (
    id      bigserial PRIMARY KEY,
    team_id uuid REFERENCES teams ON DELETE SET NULL,
    name    text NOT NULL,
    role    role
);
