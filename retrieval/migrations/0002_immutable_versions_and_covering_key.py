from django.db import migrations

FORWARD = """
    CREATE FUNCTION retrieval_refuse_update() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        RAISE EXCEPTION 'Rows of % never change: add a new version.', TG_TABLE_NAME;
    END $$;
    CREATE TRIGGER immutable BEFORE UPDATE ON retrieval_documentversion
        FOR EACH ROW EXECUTE FUNCTION retrieval_refuse_update();
    CREATE TRIGGER immutable BEFORE UPDATE ON retrieval_passage
        FOR EACH ROW EXECUTE FUNCTION retrieval_refuse_update();

    ALTER TABLE retrieval_posting
        DROP CONSTRAINT retrieval_posting_pkey,
        ADD PRIMARY KEY (term, collection_id, passage_id) INCLUDE (document_id, count, length),
        SET (autovacuum_vacuum_insert_scale_factor = 0.02, autovacuum_vacuum_scale_factor = 0.02);
"""
BACKWARD = "DROP FUNCTION retrieval_refuse_update() CASCADE"


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0001_initial")]

    operations = [migrations.RunSQL([FORWARD], [BACKWARD])]
