//! Connections to one PostgreSQL database, lent out for a transaction at a time.

use std::{
    collections::HashMap,
    error::Error as _,
    sync::{Arc, LazyLock, mpsc},
    time::Duration,
};

use futures_executor::block_on;
use paperfloor_core::{Code, Fault, Problem};
use parking_lot::Mutex;
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::{
    Client, Config, Error, NoTls, Row, Socket, Statement, config::SslMode, tls::MakeTlsConnect,
    types::ToSql,
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::Address;
use crate::tables::{FORMAT_VERSION, check_version};

const MOST_IDLE: usize = 8;
/// The driver's own limit ends once the socket is open, before TLS and the login.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(30);

/// The keepalives free the locks of a machine that died. Plans are kept, and one made while a
/// table was still small would read all of it for ever.
const SESSION: &str = "
    SET lock_timeout = '60s'; SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
    SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'";

/// What each version of the format adds to the one before.
const VERSIONS: [&str; FORMAT_VERSION as usize] = [TABLES, PARCELS, NEW_ROWS];

/// Keys are bytes, which sort as SQLite's text does and may hold a zero.
const TABLES: &str = "
    CREATE TABLE paperfloor_format (version integer NOT NULL);
    CREATE TABLE paperfloor_journals (
        id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, home text NOT NULL, name text NOT NULL,
        found_broken boolean NOT NULL DEFAULT false, retired boolean NOT NULL DEFAULT false,
        UNIQUE (home, name));
    CREATE TABLE paperfloor_entries (
        journal integer, number bigint, hash bytea NOT NULL, body bytea NOT NULL,
        wall_time bigint NOT NULL, transport text NOT NULL, PRIMARY KEY (journal, number));
    CREATE TABLE paperfloor_rows (
        journal integer, kind bytea, owner bytea, key bytea, body bytea NOT NULL,
        PRIMARY KEY (journal, kind, owner, key));
    CREATE TABLE paperfloor_snapshots (
        journal integer PRIMARY KEY, number bigint NOT NULL, seal bytea NOT NULL,
        body bytea NOT NULL);";
/// The new name stops any process of version 1 that is still running, and would overlook parcels.
const PARCELS: &str = "
    ALTER TABLE paperfloor_journals RENAME retired TO is_retired;
    CREATE TABLE paperfloor_parcels (
        journal integer, number bigint, body bytea NOT NULL, PRIMARY KEY (journal, number))";
/// Here too the new name stops an older process, which would go on writing the old rows.
const NEW_ROWS: &str = "
    ALTER TABLE paperfloor_journals RENAME found_broken TO is_broken;
    ALTER TABLE paperfloor_journals ADD unindexed boolean NOT NULL DEFAULT true;
    ALTER TABLE paperfloor_journals ALTER unindexed SET DEFAULT false";

const FAILED: Problem = Code::STORAGE_FAILED.problem(
    "The journal's server could not be reached or refused, and nothing was changed.",
    "Check the server, `--journal` and PGPASSWORD, then send the call again.",
);
const NO_AUTHORITIES: Problem = Code::STORAGE_FAILED.problem(
    "No certificate authority is known here, so the journal's server cannot be checked.",
    "Name a file of certificates in SSL_CERT_FILE.",
);

/// Drives every socket. Callers only wait on channels, so they may block on any thread, even one
/// of another runtime.
static SOCKETS: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
    runtime.expect("the system gives a thread")
});

pub(super) fn fault(error: Error) -> Fault {
    let cause = match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    };
    FAILED.with("cause", cause)
}

pub(crate) struct Server {
    pub address: Address,
    pub home_id: String,
    tls: Option<MakeRustlsConnect>,
    idle: Mutex<Vec<Connection>>,
}

impl Server {
    /// Connects, and makes the tables where there are none.
    pub fn connect(address: Address, home_id: String) -> Result<Arc<Self>, Fault> {
        let tls = match address.config.get_ssl_mode() {
            SslMode::Disable => None,
            _ => Some(MakeRustlsConnect::with_native_certs().map_err(|_| NO_AUTHORITIES)?.0),
        };
        let server = Self { address, home_id, tls, idle: Mutex::default() };
        let mut connection = server.begin("BEGIN; SELECT pg_advisory_xact_lock(1346784338, 0)")?;
        // `to_regclass` could answer from a cache that is older than the lock.
        let sql = "SELECT FROM pg_tables
                   WHERE tablename = 'paperfloor_format' AND schemaname = current_schema()";
        let mut found = 0;
        if !connection.query(sql, &[])?.is_empty() {
            let sql = "SELECT coalesce(max(version), 0) FROM paperfloor_format";
            found = connection.query(sql, &[])?[0].get::<_, i32>(0) as u32;
        }
        check_version(found.max(FORMAT_VERSION))?;
        for (version, sql) in (1..).zip(VERSIONS).skip(found as usize) {
            connection.run(&format!("{sql}; INSERT INTO paperfloor_format VALUES ({version})"))?;
        }
        server.end(connection, "COMMIT").map_err(fault)?;
        Ok(Arc::new(server))
    }

    /// A connection on which `sql` has begun a transaction.
    pub fn begin(&self, sql: &str) -> Result<Connection, Fault> {
        // An idle one may have been cut since its last use.
        while let Some(connection) = { self.idle.lock().pop() } {
            match block_on(connection.client.batch_execute(sql)) {
                Ok(()) => return Ok(connection),
                Err(error) if is_lost(&error) => {}
                Err(error) => return Err(fault(error)),
            }
        }
        let config = self.address.config.clone();
        let client = match &self.tls {
            Some(tls) => dial(config, tls.clone()),
            None => dial(config, NoTls),
        };
        let connection = Connection { client: client?, prepared: HashMap::new() };
        connection.run(SESSION)?;
        connection.run(sql).map(|()| connection)
    }

    pub(super) fn end(&self, connection: Connection, sql: &str) -> Result<(), Error> {
        block_on(connection.client.batch_execute(sql))?;
        let mut idle = self.idle.lock();
        if idle.len() < MOST_IDLE {
            idle.push(connection);
        }
        Ok(())
    }
}

/// Whether the connection is gone, rather than a statement refused.
pub(super) fn is_lost(error: &Error) -> bool {
    let is_error = |refusal: &tokio_postgres::error::DbError| {
        refusal.parsed_severity() == Some(tokio_postgres::error::Severity::Error)
    };
    !error.as_db_error().is_some_and(is_error)
}

fn dial<T>(config: Config, tls: T) -> Result<Client, Fault>
where
    T: MakeTlsConnect<Socket, Stream: Send, TlsConnect: Send> + Send + 'static,
    <T::TlsConnect as tokio_postgres::tls::TlsConnect<Socket>>::Future: Send,
{
    let (sender, receiver) = mpsc::channel();
    SOCKETS.spawn(async move {
        match tokio::time::timeout(LOGIN_TIMEOUT, config.connect(tls)).await {
            Ok(Ok((client, socket))) => {
                sender.send(Ok(client)).ok();
                socket.await.ok();
            }
            Ok(Err(error)) => _ = sender.send(Err(fault(error))),
            Err(_) => _ = sender.send(Err(FAILED.with("cause", "timed out"))),
        }
    });
    receiver.recv().expect("the task answers before it ends")
}

/// Dropping one rolls its transaction back.
pub(crate) struct Connection {
    client: Client,
    prepared: HashMap<&'static str, Statement>,
}

pub(super) type Values<'a> = &'a [&'a (dyn ToSql + Sync)];

impl Connection {
    pub fn run(&self, sql: &str) -> Result<(), Fault> {
        block_on(self.client.batch_execute(sql)).map_err(fault)
    }

    pub fn query(&mut self, sql: &'static str, values: Values) -> Result<Vec<Row>, Fault> {
        if !self.prepared.contains_key(sql) {
            self.prepared.insert(sql, block_on(self.client.prepare(sql)).map_err(fault)?);
        }
        block_on(self.client.query(&self.prepared[sql], values)).map_err(fault)
    }
}
