-- `shape` is a Shape of requests/shape.py as JSON, or null for the usual calls. A `check` has its URL in `reconcile_url`.
ALTER TABLE jobs ADD shape text, ADD on_doubt text NOT NULL DEFAULT 'review', ADD owner text;

-- Digests of what the call and the check ask, beside their URLs. Null for the usual requests.
ALTER TABLE jobs ADD call_mark text, ADD check_mark text;

-- Two braces in a URL were text, and were sent like this. They now begin a template.
UPDATE jobs SET url = replace(url, '{{', '%7B%7B'), reconcile_url = replace(reconcile_url, '{{', '%7B%7B')
WHERE strpos(concat(url, ' ', reconcile_url), '{{') > 0;
