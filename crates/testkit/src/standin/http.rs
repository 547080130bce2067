//! One connection: a request in, an answer or a trouble out.

use std::{
    io::{self, Read, Write},
    net::TcpStream,
    time::Duration,
};

use paperfloor_core::Time;
use serde_json::{Value, json};
use url::Url;

use super::{Shared, Trouble, World, archive, binance, kraken, stream};

/// A request as the stand-in received it.
#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    pub url: Url,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// Zero where the request was never answered.
    pub status: u16,
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(found, _)| found == name).map(|(_, value)| &**value)
    }

    pub fn query(&self, name: &str) -> Option<String> {
        self.url.query_pairs().find(|(found, _)| found == name).map(|(_, value)| value.into())
    }

    pub(super) fn number(&self, name: &str) -> Option<i64> {
        self.query(name)?.parse().ok()
    }

    pub(super) fn time(&self, name: &str) -> Option<Time> {
        self.number(name).map(Time::from_millis)
    }
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn new(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status: 200,
            headers: vec![("content-type", content_type.into())],
            body: body.into(),
        }
    }

    pub fn json(value: &Value) -> Self {
        Self::new("application/json", value.to_string())
    }

    pub(super) fn error(status: u16, code: i32, message: &str) -> Self {
        Self { status, ..Self::json(&json!({"code": code, "msg": message})) }
    }

    pub(super) fn too_many_requests(seconds: impl ToString) -> Self {
        Self::error(429, -1003, "Too many requests.").with("retry-after", seconds)
    }

    pub(super) fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub(super) fn head(&self) -> String {
        let headers: String =
            self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let (status, length) = (self.status, self.body.len());
        format!(
            "HTTP/1.1 {status} -\r\n{headers}content-length: {length}\r\nconnection: close\r\n\r\n"
        )
    }

    /// Edits the reply's list of rows, wherever the venue puts it.
    fn with_rows(mut self, edit: impl FnOnce(&mut Vec<Value>)) -> Self {
        let Ok(mut value) = serde_json::from_slice::<Value>(&self.body) else { return self };
        let lists = ["/candles", "/rates", "/symbols", "/instruments", "/tickers", ""];
        let list = lists.iter().find(|list| value.pointer(list).is_some_and(Value::is_array));
        if let Some(rows) = list.and_then(|list| value.pointer_mut(list)?.as_array_mut()) {
            edit(rows);
        }
        self.body = value.to_string().into();
        self
    }
}

pub(super) fn serve(mut connection: TcpStream, shared: &Shared) -> io::Result<()> {
    connection.set_nodelay(true)?;
    let mut seen = read_request(&mut connection)?;
    let upgrade = seen.header("sec-websocket-key").is_some();
    let mut world = shared.lock();
    let trouble = world.take_trouble(&seen.url[url::Position::BeforePath..]);
    let answer = answer(&mut world, &seen, trouble.clone());
    let streams =
        upgrade && matches!(trouble, None | Some(Trouble::SilentSocket | Trouble::CutBody));
    seen.status = match trouble {
        Some(Trouble::Timeout) => 0,
        _ if streams => 101,
        _ => answer.status,
    };
    world.log.push(seen.clone());
    drop(world);

    if streams {
        return stream::serve(connection, &seen, trouble, shared).map_err(io::Error::other);
    }
    let (head, length, body) = (answer.head(), answer.body.len(), answer.body);
    match trouble {
        Some(Trouble::Timeout) => {}
        Some(Trouble::CutBody | Trouble::SilentSocket) => {
            connection.write_all(&[head.as_bytes(), &body[..length / 2]].concat())?;
        }
        _ => connection.write_all(&[head.as_bytes(), &body].concat())?,
    }
    if matches!(trouble, Some(Trouble::Timeout | Trouble::SilentSocket)) {
        // Holds the line until the client gives up.
        connection.set_read_timeout(Some(Duration::from_secs(120)))?;
        io::copy(&mut connection, &mut io::sink())?;
    }
    Ok(())
}

fn answer(world: &mut World, seen: &Seen, trouble: Option<Trouble>) -> Answer {
    let skew = if let Some(Trouble::ClockSkew(millis)) = trouble { millis } else { 0 };
    let told = Time::from_millis(world.now.millis() + skew);
    let path = seen.url.path();
    let usual = world.fixed.get(path).cloned().or_else(|| match path.split('/').nth(1)? {
        "data" => archive::answer(world, path),
        _ => kraken::answer(world, seen, told).or_else(|| binance::answer(world, seen, told)),
    });
    let usual = usual.unwrap_or(Answer { status: 404, ..Answer::new("text/plain", "Not Found") });
    match trouble {
        Some(Trouble::Status(451)) => {
            Answer::error(451, 0, "Service unavailable from a restricted location")
        }
        Some(Trouble::Status(status)) => Answer::error(status, -1000, "An unknown error occurred."),
        Some(Trouble::TooManyRequests(seconds)) => Answer::too_many_requests(seconds),
        Some(Trouble::Banned(seconds)) => {
            Answer::error(418, -1003, "Way too many requests; IP banned.")
                .with("retry-after", seconds)
        }
        Some(Trouble::EmptyPage) => usual.with_rows(Vec::clear),
        Some(Trouble::ShortPage) => usual.with_rows(|rows| rows.truncate(rows.len() / 2)),
        Some(Trouble::HoledPage) => {
            usual.with_rows(|rows| drop(rows.drain(rows.len() / 3..rows.len() * 2 / 3)))
        }
        Some(Trouble::HtmlPage) => Answer::new("text/html", "<html><h1>Please sign in</h1></html>"),
        Some(Trouble::Redirect(location)) => {
            Answer { status: 302, ..Answer::new("text/plain", "") }.with("location", location)
        }
        _ => usual,
    }
}

pub(super) fn read_request(connection: &mut TcpStream) -> io::Result<Seen> {
    let (mut bytes, mut chunk) = (Vec::new(), [0; 4096]);
    loop {
        match connection.read(&mut chunk)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => bytes.extend_from_slice(&chunk[..read]),
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut head = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(end) = head.parse(&bytes).map_err(io::Error::other)? else {
            continue;
        };
        let text = |header: &httparse::Header| {
            (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into())
        };
        let url = format!("http://localhost{}", head.path.unwrap_or_default());
        let seen = Seen {
            method: head.method.unwrap_or_default().into(),
            url: url.parse().map_err(io::Error::other)?,
            headers: head.headers.iter().map(text).collect(),
            body: bytes[end..].into(),
            status: 0,
        };
        let length = seen.header("content-length").and_then(|length| length.parse().ok());
        if seen.body.len() >= length.unwrap_or(0) {
            return Ok(seen);
        }
    }
}
