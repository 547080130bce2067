//! A server's URL, which may hold a password and so never appears in an error.

use std::{env, net::IpAddr, time::Duration};

use paperfloor_core::{Code, Fault, Problem};
use tokio_postgres::{
    Config,
    config::{Host, SslMode},
};
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const SILENCE: Duration = Duration::from_secs(30);

const BAD_URL: Problem = Code::USAGE.problem(
    "This is not the address of a PostgreSQL database.",
    "Write postgres://USER@HOST:PORT/DATABASE, and put the password in PGPASSWORD. \
     A private authority's certificate goes in SSL_CERT_FILE.",
);

pub(crate) struct Address {
    url: Url,
    pub config: Config,
}

impl Address {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let bad = || BAD_URL.at("journal");
        let url = Url::parse(text.trim()).map_err(|_| bad())?;
        if !matches!(url.scheme(), "postgres" | "postgresql") {
            return Err(bad());
        }
        // TLS here always checks the certificate and the name, which libpq spells `verify-full`.
        let plain = url.as_str().replace("sslmode=verify-full", "sslmode=require");
        let mut config: Config = plain.parse().map_err(|_| bad())?;
        // Left to `prefer`, anyone on the way could turn TLS off.
        if config.get_ssl_mode() == SslMode::Prefer {
            let stays_here = config.get_hosts().iter().all(is_local)
                && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
            config.ssl_mode(if stays_here { SslMode::Disable } else { SslMode::Require });
        }
        if let (None, Ok(password)) = (config.get_password(), env::var("PGPASSWORD")) {
            config.password(password);
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        if config.get_application_name().is_none() {
            config.application_name("paperfloor");
        }
        config.keepalives_idle(SILENCE).tcp_user_timeout(SILENCE);
        Ok(Self { url, config })
    }

    /// Whether both lead to the same tables, whatever their logins and TLS.
    pub fn is_same_database(&self, other: &Self) -> bool {
        let place = |Self { config, .. }: &Self| {
            let database = config.get_dbname().or(config.get_user()).map(String::from);
            let (hosts, ports) = (config.get_hosts().to_vec(), config.get_ports().to_vec());
            (hosts, ports, database, config.get_options().map(String::from))
        };
        place(self) == place(other)
    }

    pub fn with_password(&self) -> &str {
        self.url.as_str()
    }

    pub fn without_password(&self) -> String {
        let mut url = self.url.clone();
        url.set_password(None).ok();
        let pairs = self.url.query().into_iter().flat_map(|query| query.split('&'));
        let kept: Vec<_> = pairs.filter(|pair| !pair.starts_with("password=")).collect();
        url.set_query(Some(kept.join("&")).as_deref().filter(|query| !query.is_empty()));
        url.into()
    }
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_reached_without_tls() {
        let cases = [
            ("postgres://me@127.0.0.1/db", SslMode::Disable),
            ("postgres://me@[::1]/db", SslMode::Disable),
            ("postgres://me@localhost/db?sslmode=require", SslMode::Require),
            ("postgres://me@db.example/db", SslMode::Require),
            ("postgres://me@db.example/db?sslmode=prefer", SslMode::Require),
            ("postgresql://me@db.example/db?sslmode=verify-full", SslMode::Require),
            ("postgres://me@db.example/db?sslmode=disable", SslMode::Disable),
        ];
        for (url, mode) in cases {
            assert_eq!(Address::parse(url).unwrap().config.get_ssl_mode(), mode, "{url}");
        }
    }

    #[test]
    fn a_password_is_left_out_wherever_it_stands() {
        let with_the_user = "postgres://me:hush@db.example/db"; // pragma: allowlist secret
        for url in [with_the_user, "postgres://me@db.example/db?password=hush"] {
            assert_eq!(
                Address::parse(url).unwrap().without_password(),
                "postgres://me@db.example/db"
            );
        }
        let refusal = Address::parse(&with_the_user.replace("postgres", "mysql")).err().unwrap();
        assert!(!format!("{refusal:?}").contains("hush"));
    }
}
