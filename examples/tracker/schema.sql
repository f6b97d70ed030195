CREATE TABLE users (
    tenant text NOT NULL,
    id     bigint GENERATED ALWAYS AS IDENTITY,
    email  text NOT NULL,
    name   text NOT NULL,
    PRIMARY KEY (tenant, id),
    UNIQUE (tenant, email)
);

CREATE TABLE sessions (
    tenant  text NOT NULL,
    token   text NOT NULL,
    user_id bigint NOT NULL,
    PRIMARY KEY (tenant, token),
    FOREIGN KEY (tenant, user_id) REFERENCES users
);

CREATE TABLE projects (
    tenant text NOT NULL,
    id     bigint GENERATED ALWAYS AS IDENTITY,
    name   text NOT NULL,
    PRIMARY KEY (tenant, id)
);

CREATE TABLE members (
    tenant     text NOT NULL,
    project_id bigint NOT NULL,
    user_id    bigint NOT NULL,
    PRIMARY KEY (tenant, project_id, user_id),
    FOREIGN KEY (tenant, project_id) REFERENCES projects ON DELETE CASCADE,
    FOREIGN KEY (tenant, user_id) REFERENCES users
);

CREATE TABLE issues (
    tenant      text NOT NULL,
    id          bigint GENERATED ALWAYS AS IDENTITY,
    project_id  bigint NOT NULL,
    title       text NOT NULL,
    status      text NOT NULL DEFAULT 'open',
    assignee_id bigint,
    created     timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (tenant, id),
    FOREIGN KEY (tenant, project_id) REFERENCES projects ON DELETE CASCADE,
    FOREIGN KEY (tenant, assignee_id) REFERENCES users
);

CREATE TABLE comments (
    tenant    text NOT NULL,
    id        bigint GENERATED ALWAYS AS IDENTITY,
    issue_id  bigint NOT NULL,
    author_id bigint NOT NULL,
    body      text NOT NULL,
    PRIMARY KEY (tenant, id),
    FOREIGN KEY (tenant, issue_id) REFERENCES issues ON DELETE CASCADE,
    FOREIGN KEY (tenant, author_id) REFERENCES users
);
