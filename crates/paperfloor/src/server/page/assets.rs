//! The files that anyone may load: the page's bundle and the manual. None holds anything of a home.

use std::{fs, path::PathBuf, sync::LazyLock};

use axum::{
    Router,
    body::Body,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use serde_json::json;

macro_rules! built {
    ($path:expr) => {
        concat!(env!("OUT_DIR"), "/", $path)
    };
}

macro_rules! bundled {
    ($name:literal, $media_type:literal) => {
        File {
            name: $name,
            media_type: $media_type,
            content: include_bytes!(built!(concat!("web/dist/", $name))),
            gzipped: None,
        }
    };
}

/// Empty where the page was built.
pub const WHY_NO_PAGE: &str = include_str!(built!("why_no_page.txt"));
const MANUAL: &[(&str, &str)] = include!(built!("manual.rs"));

struct File {
    name: &'static str,
    media_type: &'static str,
    content: &'static [u8],
    gzipped: Option<&'static [u8]>,
}

static INDEX: File = bundled!("index.html", "text/html; charset=utf-8");
static FILES: [File; 3] = [
    File {
        gzipped: Some(include_bytes!(built!("web/dist/page.js.gz"))),
        ..bundled!("page.js", "text/javascript; charset=utf-8")
    },
    bundled!("page.css", "text/css; charset=utf-8"),
    bundled!("icon.svg", "image/svg+xml"),
];

/// The first part of each of the page's own URLs.
const SECTIONS: [&str; 5] = ["floor", "lab", "arena", "data", "docs"];

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// With `bundle`, the files are read from that folder on every request.
pub fn routes<S: Clone + Send + Sync + 'static>(bundle: Option<&PathBuf>) -> Router<S> {
    let serving = |file: &'static File| {
        let path = bundle.map(|folder| folder.join(file.name));
        get(async move |request: HeaderMap| match path.map(fs::read) {
            None => embedded(file, &request),
            Some(Ok(content)) => respond(file.media_type, content),
            Some(Err(_)) => StatusCode::NOT_FOUND.into_response(),
        })
    };
    let mut router = Router::new().route("/", serving(&INDEX)).route("/manual.json", get(manual));
    for path in SECTIONS.iter().flat_map(|it| [format!("/{it}"), format!("/{it}/{{*rest}}")]) {
        router = router.route(&path, serving(&INDEX));
    }
    FILES
        .iter()
        .fold(router, |router, file| router.route(&format!("/{}", file.name), serving(file)))
}

fn embedded(file: &File, request: &HeaderMap) -> Response {
    let accepted = request.get(header::ACCEPT_ENCODING).and_then(|it| it.to_str().ok());
    // No browser gives gzip a weight, and the plain file is right for whoever does.
    let takes_gzip = accepted.is_some_and(|list| list.split(',').any(|it| it.trim() == "gzip"));
    match file.gzipped.filter(|_| takes_gzip) {
        Some(gzipped) => ([(header::CONTENT_ENCODING, "gzip")], respond(file.media_type, gzipped))
            .into_response(),
        None => respond(file.media_type, file.content),
    }
}

async fn manual() -> Response {
    static JSON: LazyLock<String> = LazyLock::new(|| json!(MANUAL).to_string());
    respond("application/json", JSON.as_str())
}

fn respond(media_type: &'static str, content: impl Into<Body>) -> Response {
    let headers = [
        ("content-type", media_type),
        ("content-security-policy", POLICY),
        ("cache-control", "no-cache"),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
        // WebMCP offers tools only from a page that no sibling origin can script.
        ("origin-agent-cluster", "?1"),
        ("referrer-policy", "same-origin"),
        ("vary", "accept-encoding"),
        ("x-content-type-options", "nosniff"),
    ];
    (headers, content.into()).into_response()
}
