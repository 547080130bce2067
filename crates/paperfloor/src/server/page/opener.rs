//! Opening the person's browser on the sign-in link.

use std::{
    env,
    io::{self, Write},
    process::{Command, Stdio},
    thread,
};

use tempfile::TempPath;

/// Every account can read a command line, so the browser is given a private file that leads to the
/// link. The file goes when the result is dropped.
pub fn open_browser(link: &str) -> io::Result<TempPath> {
    // A browser that is packaged as a snap can read neither `/tmp` nor a hidden file.
    let folder = env::home_dir().ok_or(io::ErrorKind::NotFound)?;
    let mut file = tempfile::Builder::new()
        .prefix("paperfloor-sign-in-")
        .suffix(".html")
        .tempfile_in(folder)?;
    write!(file, r#"<!doctype html><meta http-equiv="refresh" content="0;url={link}">"#)?;
    let path = file.into_temp_path();

    let (program, first) = match env::consts::OS {
        "macos" => ("open", None),
        "windows" => ("rundll32", Some("url.dll,FileProtocolHandler")),
        _ => ("xdg-open", None),
    };
    let mut opener = Command::new(program);
    opener.args(first).arg(&path).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // In the server's own group, the browser would die of the Ctrl-C that stops the server.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut opener, 0);
    let mut running = opener.spawn()?;
    thread::spawn(move || running.wait());
    Ok(path)
}
