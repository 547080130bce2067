//! The first page of help: every command, under the job that it does.

use clap::Command;

/// A command or a group that is not named here is listed last, under "More".
const SECTIONS: [(&str, &str); 9] = [
    ("Begin", "demo init ui doctor help describe"),
    ("Trade", "account order position clock fill trade venue"),
    ("Prices", "data market chart prediction sim"),
    ("Test an idea or an agent", "backtest strategy arena episode scenario bundle"),
    ("Run a floor", "floor trader monitor conductor alert report journal turn request"),
    ("Trade on theses and signals", "context document policy profile intent signal loop"),
    ("Filings, funds and economic series", "entity security filing etf option macro facts"),
    ("Connect", "mcp serve token skill agent browser worker"),
    ("More", ""),
];

/// Clap knows one heading for all commands, so each section is drawn as a command of its own.
pub fn in_sections(root: Command) -> Command {
    let section_of = |command: &Command| {
        let is_in = |(_, names): &(_, &str)| names.split(' ').any(|it| it == command.get_name());
        SECTIONS.iter().position(is_in).unwrap_or(SECTIONS.len() - 1)
    };
    let mut listing = String::new();
    for (index, (heading, names)) in SECTIONS.into_iter().enumerate() {
        let members = root.get_subcommands().filter(|it| section_of(it) == index).map(|it| {
            let place = names.split(' ').position(|name| name == it.get_name()).unwrap_or(0);
            let about = it.get_about().cloned().unwrap_or_default();
            Command::new(it.get_name().to_owned()).about(about).display_order(place)
        });
        let section = Command::new(heading).disable_help_subcommand(true).subcommands(members);
        let drawn = section.help_template("{subcommands}").render_help().to_string();
        listing += &format!("{heading}:\n{}\n\n", drawn.trim_end());
    }
    root.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}Options:\n{{options}}{{after-help}}"
    ))
}
