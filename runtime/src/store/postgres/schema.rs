//! The tables: which schema they are in, and their versions.

use deadpool_postgres::{GenericClient, Object};

use crate::{Error, Result};

/// Each step takes the tables from one format to the next. A released step never changes.
///
/// An index entry holds about 2,700 bytes, and peers choose the keys, so indexes have only the
/// beginning of a text, or a digest.
const MIGRATIONS: &[&str] = &[r#"
    CREATE TABLE enact_format (version integer NOT NULL);
    INSERT INTO enact_format VALUES (0);
    CREATE SEQUENCE enact_replicas AS integer;
    CREATE TABLE enact_messages (
        position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        protocol text COLLATE "C" NOT NULL, role text COLLATE "C" NOT NULL,
        system text COLLATE "C" NOT NULL, keys text COLLATE "C" NOT NULL,
        message text COLLATE "C" NOT NULL, bindings text NOT NULL, time bigint NOT NULL
    );
    CREATE INDEX ON enact_messages (left(keys, 200), left(system, 100), position);
    CREATE INDEX ON enact_messages (left(message, 100), position);
    CREATE TABLE enact_forms (LIKE enact_messages INCLUDING ALL, id bytea NOT NULL UNIQUE);
    CREATE TABLE enact_notes (id bytea PRIMARY KEY, key text COLLATE "C" NOT NULL, note text NOT NULL);
"#];

/// The first release that can end an idle session, by which a silent replica loses its work.
const OLDEST_SERVER: i32 = 14;

pub(super) const KEEP_TO: &str = "SELECT set_config('search_path', quote_ident($1), false)";

/// The stores that the user may use, those on the search path first and in its order.
const STORES: &str = "
    SELECT nspname::text, array_position(current_schemas(false), nspname) AS place
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relname = 'enact_format' AND (nspname = current_schema() OR has_table_privilege(pg_class.oid, 'SELECT'))
    ORDER BY place, 1";

const MAY_WRITE: &str = "
    SELECT current_setting('transaction_read_only') = 'off' AND bool_and(has_table_privilege(name, privilege))
    FROM unnest('{enact_messages,enact_forms,enact_notes}'::text[]) AS name, unnest('{SELECT,INSERT}'::text[]) AS privilege";

/// Finds the tables, or makes them for their owner, and returns their schema.
pub(super) async fn open(
    client: &mut Object,
    chosen: Option<&str>,
    is_owner: bool,
) -> Result<String> {
    check_server(client).await?;
    let schema = match chosen {
        Some(schema) => schema.to_owned(),
        None => find(client, is_owner).await?,
    };
    client.execute(KEEP_TO, &[&schema]).await?;
    if client
        .query_one("SELECT current_schema() IS NULL", &[])
        .await?
        .try_get(0)?
    {
        let schema = schema.escape_debug();
        return Err(Error::new(format!(
            "there is no schema `{schema}` that this user may use; make it with `CREATE SCHEMA`"
        )));
    }
    match version(client).await? {
        version if version == MIGRATIONS.len() => {}
        _ if is_owner => migrate(client).await?,
        0 => return Err(Error::new("it is not the store of an agent")),
        version => {
            return Err(Error::new(format!(
                "its format is version {version}; start the agent once to migrate it"
            )));
        }
    }
    if is_owner && !client.query_one(MAY_WRITE, &[]).await?.try_get(0)? {
        return Err(Error::new(
            "it is read-only, or this user may not write to its tables",
        ));
    }
    Ok(schema)
}

/// The first schema on the search path that has a store. A schema that has since been put before
/// it, as one with the user's name is, must not give the agent a new history.
async fn find(client: &Object, is_owner: bool) -> Result<String> {
    let (mut near, mut elsewhere) = (Vec::new(), Vec::new());
    for row in client.query(STORES, &[]).await? {
        let is_near = row.try_get::<_, Option<i32>>(1)?.is_some();
        if is_near { &mut near } else { &mut elsewhere }.push(row.try_get::<_, String>(0)?);
    }
    if near.len() > 1 {
        tracing::warn!(schemas = ?near, "several schemas have a store, and the first is used; choose with `?schema=`");
    }
    if let Some(schema) = near.into_iter().next() {
        return Ok(schema);
    }
    let row = client
        .query_one(
            "SELECT current_schema()::text, source FROM pg_settings WHERE name = 'search_path'",
            &[],
        )
        .await?;
    let schema: Option<String> = row.try_get(0)?;
    let schema = schema.ok_or_else(|| {
        Error::new("no schema on the search path exists; make one, and choose it with `?schema=`")
    })?;
    if is_owner && !elsewhere.is_empty() && row.try_get::<_, &str>(1)? != "client" {
        tracing::warn!(schema, others = ?elsewhere, "making a new store, although other schemas have one; choose with `?schema=`");
    }
    Ok(schema)
}

async fn check_server(client: &Object) -> Result<()> {
    let sql = "SELECT current_setting('server_version_num')::integer / 10000, current_setting('server_encoding')";
    let server = client.query_one(sql, &[]).await?;
    let (release, encoding): (i32, &str) = (server.try_get(0)?, server.try_get(1)?);
    if release < OLDEST_SERVER {
        return Err(Error::new(format!(
            "the server is PostgreSQL {release}, and enact needs {OLDEST_SERVER} or later"
        )));
    }
    if encoding != "UTF8" {
        return Err(Error::new(format!(
            "the database's encoding is {encoding}, and enact needs UTF8"
        )));
    }
    Ok(())
}

async fn version(client: &impl GenericClient) -> Result<usize> {
    let sql =
        "SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'enact_format'";
    if client.query_opt(sql, &[]).await?.is_none() {
        return Ok(0);
    }
    let version: i32 = client
        .query_one("SELECT version FROM enact_format", &[])
        .await?
        .try_get(0)?;
    match usize::try_from(version) {
        Ok(version) if version <= MIGRATIONS.len() => Ok(version),
        _ => Err(Error::new(format!(
            "its format is version {version}, and this release of enact reads up to {}, so upgrade enact",
            MIGRATIONS.len()
        ))),
    }
}

/// Replicas that start together take turns, and all but the first find nothing to do.
async fn migrate(client: &mut Object) -> Result<()> {
    let level = tokio_postgres::IsolationLevel::ReadCommitted;
    let transaction = client
        .build_transaction()
        .isolation_level(level)
        .start()
        .await?;
    transaction
        .batch_execute("SELECT pg_advisory_xact_lock(hashtext('enact_format'))")
        .await?;
    for step in &MIGRATIONS[version(&transaction).await?..] {
        transaction.batch_execute(step).await?;
        transaction
            .batch_execute("UPDATE enact_format SET version = version + 1")
            .await?;
    }
    Ok(transaction.commit().await?)
}
