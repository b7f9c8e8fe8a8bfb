//! Datasets and jobs, and the store that keeps them.

mod datasets;
mod jobs;
mod postgres;
mod recovery;
mod upgrades;

use std::path::Path;

use sqlx::{ConnectOptions, Connection};

/// Runs a statement on the SQLite store in a data folder.
fn alter_store(data: &Path, statement: &'static str) {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let options = sqlx::sqlite::SqliteConnectOptions::new().filename(data.join("quietbeam.db"));
        let mut connection = options.connect().await.unwrap();
        sqlx::raw_sql(statement).execute(&mut connection).await.unwrap();
        connection.close().await.unwrap();
    });
}

/// Makes a test of each function that takes a service: one on SQLite, and one on PostgreSQL.
macro_rules! on_both_databases {
    ($($test:ident),+ $(,)?) => {
        mod on_sqlite {$(
            #[test]
            fn $test() {
                super::$test(&crate::support::server::Server::with(&["--threads", "1"]));
            }
        )+}

        mod on_postgres {$(
            #[test]
            #[ignore = "needs PostgreSQL; .ci/service installs it and runs this"]
            fn $test() {
                let database = crate::operation::postgres::Postgres::start();
                super::$test(&database.replica(&[]));
            }
        )+}
    };
}
use on_both_databases;
