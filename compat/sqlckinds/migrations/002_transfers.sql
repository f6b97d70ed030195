-- +goose Up
CREATE TABLE transfers (player_id bigint NOT NULL);

-- +goose StatementBegin
CREATE FUNCTION log_transfer() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO transfers VALUES (OLD.id);
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER log_transfer AFTER DELETE ON players FOR EACH ROW EXECUTE FUNCTION log_transfer();
