ALTER TABLE api_keys ADD role text NOT NULL DEFAULT 'admin', ADD expires_at timestamptz;
ALTER TABLE api_keys ALTER role DROP DEFAULT;

-- `suspensions` is the latest of them as JSON. `version` counts the changes that the services are told of.
ALTER TABLE partners ADD closed_at timestamptz, ADD suspensions text NOT NULL DEFAULT '[]', DROP pushed_version;
UPDATE partners SET version = version + 1,
    suspensions = CASE WHEN suspended THEN json_build_array(json_build_object('since', now(), 'until', NULL))::text ELSE '[]' END;
CREATE INDEX partners_closed ON partners (closed_at) WHERE closed_at IS NOT NULL;

-- The services that are not known to have a partner's latest version.
CREATE TABLE untold (
    service    text NOT NULL,
    partner_id uuid NOT NULL REFERENCES partners,
    version    bigint NOT NULL,
    PRIMARY KEY (service, partner_id)
);
INSERT INTO untold SELECT service, id, version FROM partners, unnest('{runner,scheduler,notifier,batch}'::text[]) AS service;
