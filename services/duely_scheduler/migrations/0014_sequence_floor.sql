-- Of a schedule's next event. After a restore it is above those of the events that were forgotten.
CREATE FUNCTION next_sequence(latest integer) RETURNS integer LANGUAGE sql STABLE AS $$
    SELECT greatest(latest + 1, sequence_floor) FROM progress
$$;
