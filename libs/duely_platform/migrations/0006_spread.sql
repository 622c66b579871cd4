-- Undoes `brief_columns` of db/sql.py: a column that was sent as one value has that value in every row.
CREATE FUNCTION spread(sent anyarray, count integer) RETURNS anyarray LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN cardinality(sent) = 1 THEN array_fill(sent[1], ARRAY[count]) ELSE sent END
$$;
