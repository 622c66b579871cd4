-- What the gateway has left here of each partner, for the day that its own database goes back. Only it reads `content`.
CREATE TABLE partner_copies (
    id      uuid PRIMARY KEY,
    version bigint NOT NULL,
    content text NOT NULL
);
