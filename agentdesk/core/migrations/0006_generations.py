from django.db import migrations

# A topic's generation is the sum of its rows. A change replaces the rows that no other transaction holds, so writers
# never wait for each other here. The numbers are random, so a rollback or a restore cannot bring one back.
FORWARD = """
    CREATE TABLE core_generation (topic text NOT NULL, number bigint NOT NULL, PRIMARY KEY (topic, number));

    CREATE FUNCTION core_new_generation(text) RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
    BEGIN
        DELETE FROM core_generation WHERE topic = $1 AND number IN (
            SELECT number FROM core_generation WHERE topic = $1 FOR UPDATE SKIP LOCKED
        );
        INSERT INTO core_generation VALUES ($1, ('x' || left(md5(gen_random_uuid()::text), 16))::bit(64)::bigint);
    END $$;

    -- Others see a transaction whole, so it replaces the rows once: each time would leave a dead row for the next to
    -- step over. It tells its own changes apart by a setting, which ends with it and rolls back with a savepoint.
    CREATE FUNCTION core_workspace_changed() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
    BEGIN
        IF coalesce(current_setting('agentdesk.own_changes', true), '') = '' THEN
            PERFORM core_new_generation('workspace');
        END IF;
        PERFORM set_config(
            'agentdesk.own_changes', ('x' || left(md5(gen_random_uuid()::text), 16))::bit(64)::bigint::text, true
        );
        RETURN NULL;
    END $$;

    -- Makes a table part of the workspace. Changes to the columns that are named do not count.
    CREATE FUNCTION core_watch(regclass, text[] DEFAULT '{}') RETURNS void LANGUAGE plpgsql AS $$
    BEGIN
        EXECUTE format(
            'CREATE TRIGGER workspace_rows AFTER INSERT OR DELETE OR TRUNCATE ON %s '
            'EXECUTE FUNCTION core_workspace_changed()', $1
        );
        EXECUTE format(
            'CREATE TRIGGER workspace_values AFTER UPDATE ON %1$s FOR EACH ROW '
            'WHEN (row_to_json(OLD)::text <> row_to_json(NEW)::text AND (%2$L::text[] = ''{}'' '
            'OR to_jsonb(OLD) - %2$L::text[] <> to_jsonb(NEW) - %2$L::text[])) '
            'EXECUTE FUNCTION core_workspace_changed()', $1, $2
        );
    END $$;

    SELECT core_new_generation('workspace');
    SELECT core_watch('core_user', '{last_login}');
    SELECT core_watch(name) FROM unnest('{core_user_groups, auth_group, auth_permission}'::regclass[]) name;
"""
BACKWARD = """
    DROP FUNCTION core_watch, core_workspace_changed, core_new_generation CASCADE;
    DROP TABLE core_generation;
"""


class Migration(migrations.Migration):
    dependencies = [("core", "0005_erased_name")]

    operations = [migrations.RunSQL([FORWARD], [BACKWARD])]
