//! The command line as people type it.

use std::{fs, io::Write, process::Stdio};

use serde_json::json;

use crate::support::{Home, Running, code, data, parse, text};

#[test]
fn a_usage_error_is_one_envelope_and_exit_status_2() {
    let home = Home::with_floor("perp", "5000");
    for (line, expected, nearest) in [
        ("markt bars", "unknown_command", Some("market bars")),
        ("market barz", "unknown_command", Some("market bars")),
        ("market", "unknown_command", None),
        ("", "unknown_command", None),
        ("market bars --symbl ETHUSDT", "invalid_argument", Some("symbol")),
        ("market bars --symbol", "invalid_argument", None),
        ("market bars ETHUSDT --symbol ETHUSDT", "invalid_argument", None),
        ("market bars ETHUSDT --limit 1 --limit 2", "invalid_argument", None),
        ("market bars --args {", "invalid_argument", None),
        ("market bars --args @nowhere.json", "invalid_argument", None),
        ("serve --listen nowhere", "invalid_argument", None),
    ] {
        let output = home.run(&format!("--json {line}"));
        let envelope = parse(text(&output.stdout));
        assert_eq!((output.status.code(), code(&envelope)), (Some(2), expected), "{line}");
        if let Some(nearest) = nearest {
            assert_eq!(envelope["error"]["details"]["nearest"], nearest, "{line}");
        }
    }
}

#[test]
fn nested_arguments_can_be_flags_files_or_standard_input() {
    let home = Home::with_floor("perp", "5000");
    let create = |floor: &str| {
        home.command(&format!("floor create {floor} --clock replay --symbols ETHUSDT --json"))
    };
    let law_hash = |stdout: &[u8]| data(parse(text(stdout)))["law_hash"].take();
    let law = json!({"max_leverage": 3, "required_exits": ["stop_loss", "time_stop"]});
    let file = home.0.path().join("law.toml");
    fs::write(&file, "max_leverage = 9\nrequired_exits = ['stop_loss', 'time_stop']\n").unwrap();

    let mut piped = create("piped");
    piped.args(["--args", "-"]);
    let mut piped = Running::new(piped);
    piped.input.take().unwrap().write_all(json!({"law": law}).to_string().as_bytes()).unwrap();
    let expected = law_hash(piped.read_line().unwrap().as_bytes());

    for (floor, flags) in [
        ("text", vec!["--law", &law.to_string()]),
        ("commas", vec!["--law.max-leverage=3", "--law.required-exits", "stop_loss,time_stop"]),
        (
            "repeats",
            vec![
                "--law.max_leverage",
                "3",
                "--law.required-exits=stop_loss",
                "--law.required-exits=time_stop",
            ],
        ),
        ("file", vec!["--law.max-leverage", "3", "--law", file.to_str().unwrap()]),
    ] {
        assert_eq!(
            law_hash(&create(floor).args(flags).output().unwrap().stdout),
            expected,
            "{floor}"
        );
    }
    assert_ne!(law_hash(&create("plain").output().unwrap().stdout), expected);
}

#[test]
fn people_get_tables_and_errors_with_a_way_out() {
    let home = Home::with_floor("perp", "5000");
    let bars = home.run("market bars ETHUSDT --limit 2");
    let words = text(&bars.stdout).split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("time open high low close volume"), "{words}");
    assert!(words.contains("2025-01-01T00:09:00Z 2000 2000.5 1999.5 2000 100000"), "{words}");

    let refused = home
        .run("order place ETHUSDT --side buy --quantity -1 --leverage 2 --allow-multiple false");
    let error = text(&refused.stderr);
    assert_eq!(text(&refused.stdout), "");
    assert!(
        error.starts_with("error: ") && error.contains("quantity") && error.contains("\nhint: "),
        "{error}"
    );
}

#[test]
fn a_usage_error_shows_people_what_would_work() {
    let home = Home::empty();
    for (line, expected) in [
        ("order place", "example:\n  paperfloor order place --symbol"),
        ("order buy", "order place, order cancel"),
        ("data import a.csv b.csv", "name their folder"),
    ] {
        let output = home.run(line);
        assert!(text(&output.stderr).contains(expected), "{line}: {output:?}");
    }
}

#[test]
fn a_stray_secret_is_neither_shown_nor_kept() {
    let home = Home::empty();
    let hidden = "0123abcd".repeat(8);
    let refuses = |line: &str, word: &str| {
        let output = home.command(line).arg(word).current_dir(home.0.path()).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{line}: {output:?}");
        assert!(!format!("{output:?}").contains(&hidden), "{line}: {output:?}");
    };
    let url = format!("postgres://ada:{hidden}@127.0.0.1/db");
    for word in [
        format!("--jornal={url}"),
        format!("postgres://127.0.0.1/db?password={hidden}"),
        format!("host=127.0.0.1 password={hidden}"),
        format!("pf_{hidden}"),
        url,
    ] {
        for line in ["init", "backtest run --json", "floor run", "skill install", "serve --listen"]
        {
            refuses(line, &word);
        }
    }
    refuses("alert setup", &format!("http://127.0.0.1/hooks/{hidden}"));
    refuses("alert setup", &format!("12345:{hidden}"));
    assert_eq!(fs::read_dir(home.0.path()).unwrap().count(), 0);
}

#[test]
fn the_main_argument_is_what_a_command_works_on() {
    let home = Home::empty();
    for (command, expected) in [("floor fork", "[FROM]"), ("strategy start", "[STRATEGY]")] {
        assert!(text(&home.run(&format!("{command} --help")).stdout).contains(expected));
    }
}

#[test]
fn the_first_page_of_help_leaves_out_no_command() {
    let output = Home::empty().run("--help");
    for spec in paperfloor_api::commands() {
        let group = format!("\n  {} ", spec.name.split(' ').next().unwrap());
        assert_eq!(text(&output.stdout).matches(&group).count(), 1, "{}", spec.name);
    }
}

#[test]
fn help_finds_a_command_by_what_it_does() {
    let home = Home::empty();
    let found = home.ok("help", json!({"topic": "Close Position"}))["commands"].take();
    let close = found.as_array().unwrap().iter().find(|it| it["command"] == "position close");
    assert!(close.unwrap()["summary"].is_string(), "{found}");
    let whole = home.run("help");
    assert!(text(&whole.stdout).contains("Close a position"));
    assert!(!text(&whole.stdout).contains("--cursor"));
}

#[test]
fn an_empty_token_is_not_the_operator() {
    let home = Home::with_floor("perp", "5000");
    let output = home.command("floor list --json").env("PAPERFLOOR_TOKEN", "").output().unwrap();
    assert_eq!(code(&parse(text(&output.stdout))), "unauthorized");
}

#[test]
fn help_and_completions_come_from_the_registry() {
    let home = Home::empty();
    for (line, expected) in [
        ("--help", "order"),
        ("--help", "run-context"),
        ("run-context --help", "--paper-leverage"),
        ("order --help", "place"),
        ("order place --help", "--stop-loss"),
        ("help order place", "--stop-loss"),
        ("describe order place", "stop_loss"),
        ("completions bash", "--law.max-leverage"),
        ("completions zsh", "--stop-loss"),
        ("completions fish", "stop-loss"),
    ] {
        let output = home.run(line);
        assert!(
            output.status.success() && text(&output.stdout).contains(expected),
            "{line}: {output:?}"
        );
    }
}

#[test]
fn with_no_command_the_choices_are_shown() {
    for (line, expected) in [("", "demo"), ("order", "cancel")] {
        let output = Home::empty().run(line);
        assert_eq!(output.status.code(), Some(2));
        assert!(text(&output.stderr).contains(expected), "{output:?}");
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let home = Home::empty();
    for line in ["help", "help --json", "--help", "completions bash"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = home.command(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), text(&output.stderr)), (Some(0), ""), "{line}");
    }
}

#[test]
fn generate_check_notices_drift_and_writes_nothing() {
    let home = Home::empty();
    let generate = |line: &str| {
        let output = home.command(line).arg("--json").current_dir(home.0.path()).output().unwrap();
        parse(text(&output.stdout))
    };
    data(generate("generate"));
    data(generate("generate --check"));
    let page = home.0.path().join("docs/reference.md");
    fs::write(&page, "edited").unwrap();
    assert_eq!(
        generate("generate --check")["error"]["details"]["files"],
        json!(["docs/reference.md"])
    );
    assert_eq!(fs::read_to_string(page).unwrap(), "edited");
}

#[test]
fn a_strategy_file_is_backtested_and_drawn() {
    let home = Home::empty();
    home.ok("data synthesize", json!({"bars": 3000}));
    let strategy = "params = { fast = 20 }\nsize = { quantity = 0.01, leverage = 1 }\n\
        [long]\nenter = 'close > sma(close, fast)'\nexit = 'close < sma(close, fast)'\n";
    let file = home.0.path().join("strategy.toml");
    fs::write(&file, strategy).unwrap();
    let mut run = home.command("backtest run --symbols DEMOUSDT --params.fast 50 --strategy");
    let output = run.arg(file).output().unwrap();
    assert!(text(&output.stdout).contains("0.00% ┤"), "{output:?}");
}
