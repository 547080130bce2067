//! One connection to the stand-in exchange: a request in, an answer or a trouble out.

use std::{
    io::{self, Write},
    net::TcpStream,
    time::Duration,
};

use paperfloor_core::Time;
use serde_json::Value;

use super::{
    Answer, Seen, Shared, Trouble, World, archive, binance, http::read_request, kraken, stream,
};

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

impl Answer {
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
