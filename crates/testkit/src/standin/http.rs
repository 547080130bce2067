//! Requests and answers, as every stand-in reads and writes them.

use std::{
    io::{self, Read},
    net::TcpStream,
};

use paperfloor_core::Time;
use serde_json::{Value, json};
use url::Url;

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
