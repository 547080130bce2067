//! A first look at the command line, which picks the part of the grammar that is worth building.

use std::ffi::OsString;

use paperfloor_api::{Spec, find};

use super::grammar::{SHARED_FLAGS, schema_at};

pub struct Line {
    /// The command line as clap should see it.
    pub argv: Vec<OsString>,
    /// The words before the command's own flags.
    pub words: Vec<String>,
    pub spec: Option<&'static Spec>,
    /// The command's own flags, as argument names.
    pub flags: Vec<String>,
    pub json: bool,
}

impl Line {
    pub fn scan(argv: Vec<OsString>) -> Self {
        let mut line = Self { argv, words: Vec::new(), spec: None, flags: Vec::new(), json: false };
        let mut first_word = None;
        let mut texts = line.argv.iter().map(|word| word.to_string_lossy()).enumerate().skip(1);
        while let Some((index, text)) = texts.next().filter(|(_, text)| text != "--") {
            let Some(flag) = text.strip_prefix("--") else {
                if line.flags.is_empty() && !text.starts_with('-') {
                    first_word.get_or_insert(index);
                    line.words.push(text.into());
                }
                continue;
            };
            let name = argument_name(flag.split('=').next().unwrap_or(flag));
            line.json |= name == "json";
            match SHARED_FLAGS.iter().find(|(shared, _)| *shared == name) {
                Some((_, true)) if !flag.contains('=') => _ = texts.next(),
                None if is_name(&name) => line.flags.push(name),
                _ => {}
            }
        }
        // `help order place` means `order place --help`.
        if let (Some(index), [first, _, ..]) = (first_word, &line.words[..])
            && first == "help"
            && !line.json
        {
            line.argv.remove(index);
            line.argv.push("--help".into());
            line.words.remove(0);
        }
        line.spec = (1..=line.words.len().min(3)).rev().find_map(|count| {
            let name = line.words[..count].join(" ");
            find(&name).filter(|spec| spec.name == name)
        });
        line.join_booleans();
        line
    }

    /// A switch takes its value only after `=`, so that it cannot swallow a file name. This lets
    /// `--switch false` work all the same.
    fn join_booleans(&mut self) {
        let Some(spec) = self.spec else { return };
        self.argv.dedup_by(|value, before| {
            let flag = before.to_str().and_then(|text| text.strip_prefix("--"));
            let joins = (value == "true" || value == "false")
                && flag.is_some_and(|flag| {
                    schema_at(spec.input_schema(), &argument_name(flag))["type"] == "boolean"
                });
            if joins {
                before.push("=");
                before.push(value);
            }
            joins
        });
    }
}

pub fn argument_name(flag: &str) -> String {
    flag.replace('-', "_")
}

fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.".contains(letter))
}
