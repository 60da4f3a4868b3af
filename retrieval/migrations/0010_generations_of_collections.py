from django.db import migrations

# Versions and passages never change, and count in a search only through a document and the index, which are watched.
#
# A transaction moves a collection's generation on only once, since the rows that it replaced would pile up until it
# ends. Its later changes, which only it can see, are told apart by a setting that ends or rolls back with it.
FORWARD = """
    CREATE FUNCTION retrieval_new_generation(bigint) RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
    BEGIN
        IF coalesce(current_setting('agentdesk.collection_' || $1, true), '') = '' THEN
            PERFORM core_new_generation('collection:' || $1);
        END IF;
        PERFORM set_config('agentdesk.collection_' || $1, gen_random_uuid()::text, true);
    END $$;

    CREATE FUNCTION retrieval_content_changed() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
    BEGIN
        PERFORM retrieval_new_generation(collection_id) FROM changed GROUP BY collection_id;
        RETURN NULL;
    END $$;

    CREATE FUNCTION retrieval_readers_changed() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
    BEGIN
        PERFORM retrieval_new_generation(collection_id) FROM retrieval_document
        WHERE id = ANY(ARRAY(SELECT content_object_id FROM changed)) GROUP BY collection_id;
        RETURN NULL;
    END $$;

    SELECT core_watch('retrieval_space');
"""
BACKWARD = """
    DROP FUNCTION retrieval_readers_changed, retrieval_content_changed, retrieval_new_generation CASCADE;
    DROP TRIGGER workspace_rows ON retrieval_space;
    DROP TRIGGER workspace_values ON retrieval_space;
"""
TABLES = {
    "retrieval_document": "retrieval_content_changed",
    "retrieval_indexedpassage": "retrieval_content_changed",
    "retrieval_posting": "retrieval_content_changed",
    "retrieval_embedding": "retrieval_content_changed",
    "retrieval_documentusergrant": "retrieval_readers_changed",
    "retrieval_documentgroupgrant": "retrieval_readers_changed",
}
EVENTS = [("insert", "new"), ("update", "old"), ("update", "new"), ("delete", "old")]


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0009_watch_workspace")]

    operations = [
        migrations.RunSQL([FORWARD], [BACKWARD]),
        migrations.RunSQL(
            [
                f"CREATE TRIGGER collection_{event}_{rows} AFTER {event} ON {table} "
                f"REFERENCING {rows} TABLE AS changed EXECUTE FUNCTION {function}()"
                for table, function in TABLES.items()
                for event, rows in EVENTS
            ],
            migrations.RunSQL.noop,
        ),
        migrations.RunSQL(
            [
                f"CREATE TRIGGER collection_truncate AFTER TRUNCATE ON {table} EXECUTE FUNCTION core_workspace_changed()"
                for table in TABLES
            ],
            [f"DROP TRIGGER collection_truncate ON {table}" for table in TABLES],
        ),
    ]
