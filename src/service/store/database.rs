//! Finding the database and bringing it up to date. All that differs between SQLite and PostgreSQL is here.

use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AnyConnection, AnyPool, AssertSqlSafe, Connection, Executor, SqlSafeStr};

use crate::error::{Code, Error, Result};
use crate::service::{StoreSettings, system};

/// Each takes the store to the next version of its format.
const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql")];

const SQLITE_FILE: &str = "quietbeam.db";
const POOL_CONNECTIONS: u32 = 8;
/// How long a call waits for a connection before it gets 503.
const CONNECT_PATIENCE: Duration = Duration::from_secs(4);

struct Dialect {
    /// What stands for the words in braces in a migration.
    words: [(&'static str, &'static str); 3],
    on_connect: &'static str,
    /// Runs once the format is known to be ours.
    on_open: &'static str,
}

static SQLITE: Dialect = Dialect {
    words: [
        ("{serial}", "INTEGER PRIMARY KEY AUTOINCREMENT"),
        ("{bytes}", "BLOB"),
        ("{now}", "CAST(unixepoch('subsec') * 1000 AS BIGINT)"),
    ],
    on_connect: "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864",
    on_open: "PRAGMA journal_mode = WAL",
};

static POSTGRES: Dialect = Dialect {
    words: [
        ("{serial}", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"),
        ("{bytes}", "BYTEA"),
        ("{now}", "CAST(EXTRACT(EPOCH FROM statement_timestamp()) * 1000 AS BIGINT)"),
    ],
    // A replica that vanishes in a transaction would otherwise keep its locks for hours.
    on_connect: "SET idle_in_transaction_session_timeout = '60s'",
    on_open: "",
};

pub struct Database {
    options: AnyConnectOptions,
    dialect: &'static Dialect,
    /// `None` for PostgreSQL.
    file: Option<PathBuf>,
}

impl Database {
    /// Touches nothing.
    pub fn locate(settings: &StoreSettings) -> Result<Self> {
        sqlx::any::install_default_drivers();
        if let Some(url) = &settings.database {
            // The URL holds a password, so no message repeats it.
            let advice = "--database must be postgres://USER:PASSWORD@HOST/NAME, with the password percent-encoded";
            let is_postgres = |options: &AnyConnectOptions| options.database_url.scheme().starts_with("postgres");
            let options = url.parse().ok().filter(is_postgres).ok_or_else(|| Error::invalid("database", advice))?;
            return Ok(Self { options, dialect: &POSTGRES, file: None });
        }
        let folder = settings.data.clone().or_else(|| Some(dirs::data_local_dir()?.join("quietbeam")));
        let file = folder.ok_or_else(|| Error::invalid("data", "this user has no data folder; give --data"))?;
        let file = file.join(SQLITE_FILE);
        let path: String = form_urlencoded::byte_serialize(file.as_os_str().as_encoded_bytes()).collect();
        let options = format!("sqlite:{}", path.replace('+', "%20")).parse().map_err(|cause| unusable(&file, cause))?;
        Ok(Self { options, dialect: &SQLITE, file: Some(file) })
    }

    pub fn is_absent(&self) -> bool {
        self.file.as_ref().is_some_and(|file| matches!(file.try_exists(), Ok(false)))
    }

    /// Pools for reading and for writing, which connect when they are first used.
    pub fn pools(&self) -> (AnyPool, AnyPool) {
        let set_up = self.dialect.on_connect;
        let pool = |connections| {
            AnyPoolOptions::new()
                .max_connections(connections)
                .acquire_timeout(CONNECT_PATIENCE)
                .after_connect(move |connection, _| Box::pin(async move { connection.execute(set_up).await.map(drop) }))
                .connect_lazy_with(self.options.clone())
        };
        // SQLite takes one writer at a time, and a pool lines them up more fairly than its lock does.
        (pool(POOL_CONNECTIONS), pool(if self.file.is_some() { 1 } else { POOL_CONNECTIONS }))
    }

    pub async fn connect(&self) -> sqlx::Result<AnyConnection> {
        let connecting = tokio::time::timeout(CONNECT_PATIENCE, AnyConnection::connect_with(&self.options));
        connecting.await.map_err(std::io::Error::from)?
    }

    /// Creates or upgrades the tables. The code of an error is `StoreUnavailable` if waiting may cure it.
    pub async fn open(&self) -> Result<()> {
        if let Some(file) = &self.file {
            system::create_private(file).map_err(|cause| match cause.kind() {
                std::io::ErrorKind::StorageFull => self.explain(cause.into()),
                _ => unusable(file, cause),
            })?;
        }
        self.migrate().await.map_err(|cause| match cause {
            MigrateError::VersionMissing(version) => Error::invalid(
                "database",
                format!(
                    "the store has format version {version}, from a newer quietbeam, and this one knows up to {}; it \
                     was left as it is: run the newer release, or restore a backup",
                    MIGRATIONS.len()
                ),
            ),
            MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _) => self.explain(cause),
            other => Error::invalid("database", format!("the store cannot be upgraded: {other}; restore a backup")),
        })
    }

    async fn migrate(&self) -> Result<(), MigrateError> {
        let migrations = MIGRATIONS.iter().zip(1..).map(|(template, version)| {
            // Line ends depend on the checkout, and must not change the checksum.
            let words = self.dialect.words.iter();
            let sql = words.fold(template.replace('\r', ""), |sql, (word, meaning)| sql.replace(word, meaning));
            Migration::new(version, "quietbeam".into(), MigrationType::Simple, AssertSqlSafe(sql).into_sql_str(), false)
        });
        let mut connection = self.connect().await?;
        Migrator::with_migrations(migrations.collect()).run(&mut connection).await?;
        connection.execute(self.dialect.on_open).await?;
        Ok(connection.close().await?)
    }

    pub fn explain(&self, cause: sqlx::Error) -> Error {
        let code = cause.as_database_error().and_then(|error| error.code()).unwrap_or_default();
        let may_pass = matches!(cause, sqlx::Error::Io(_))
            || match self.file {
                // Busy, an input or output error, and a full disk, in the low byte of an extended code.
                Some(_) => code.parse().is_ok_and(|code: u32| matches!(code & 0xff, 5 | 10 | 13)),
                // The classes of connection failures, exhausted resources and a server that starts or stops.
                None => ["08", "53", "57"].iter().any(|class| code.starts_with(class)),
            };
        let error = match &self.file {
            Some(file) => unusable(file, cause),
            None => Error::invalid("database", format!("the database cannot be used: {cause}; check --database")),
        };
        if may_pass { Error::new(Code::StoreUnavailable, error.detail) } else { error }
    }
}

fn unusable(file: &Path, cause: impl std::fmt::Display) -> Error {
    Error::invalid("data", format!("the store {} cannot be used: {cause}; check --data", file.display()))
}
