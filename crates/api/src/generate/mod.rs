//! The documents that are derived from the registry.

mod aliases;
mod example;
mod fields;
pub(crate) mod manifest;
mod openapi;
mod python;
mod reference;
mod schema;
mod typescript;

use paperfloor_thesis::DocumentKind;

pub use self::{
    example::example_line,
    fields::{Field, fields},
    openapi::{http_status, openapi},
    schema::properties,
};

/// Where the OpenAPI file breaks its lines: one for each command. Inside a string the quote would
/// be escaped.
const NEXT_PATH: &str = "},\"/v1/";

/// Each generated file's path from the repository's root, and its content.
pub fn files() -> Vec<(String, String)> {
    let pages = [
        ("web/types/commands.d.ts", typescript::declarations()),
        ("docs/aliases.md", aliases::markdown()),
        ("skills/paperfloor/manifest.json", manifest::text()),
        ("python/paperfloor/_commands.py", python::module()),
        ("docs/reference.md", reference::markdown()),
        ("docs/openapi.json", openapi().to_string().replace(NEXT_PATH, "},\n\"/v1/") + "\n"),
    ];
    let schemas = DocumentKind::ALL
        .map(|kind| (format!("docs/schemas/{}.json", kind.id()), format!("{:#}\n", kind.schema())));
    pages.map(|(path, page)| (path.into(), page)).into_iter().chain(schemas).collect()
}
