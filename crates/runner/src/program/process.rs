//! A child process whose pipes can never block its parent.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    process::{Child, Command, ExitStatus, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender},
    thread,
    time::{Duration, Instant},
};

use paperfloor_api::MAX_REQUEST_BYTES;

const QUEUED_LINES: usize = 64;
const LOOKS_EVERY: Duration = Duration::from_millis(20);
/// How long a program has to finish once its input is closed.
const GRACE: Duration = Duration::from_secs(1);

pub enum Heard {
    Output(String),
    Log(String),
    Exit(ExitStatus),
    Nothing,
}

/// Ends when it is dropped, and on Unix so does all that it started.
pub struct Process {
    child: Child,
    input: Option<SyncSender<String>>,
    lines: Receiver<Heard>,
}

impl Process {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        hide_own_memory();
        // Ctrl-C is for the runner, which lets the turn finish.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (heard, lines) = mpsc::sync_channel(QUEUED_LINES);
        listen(child.stdout.take().expect("it is piped"), Heard::Output, heard.clone());
        listen(child.stderr.take().expect("it is piped"), Heard::Log, heard);
        let (input, queue) = mpsc::sync_channel::<String>(QUEUED_LINES);
        let mut pipe = child.stdin.take().expect("it is piped");
        thread::spawn(move || queue.iter().try_for_each(|line| pipe.write_all(line.as_bytes())));
        Ok(Self { child, input: Some(input), lines })
    }

    /// A program that reads none of its replies loses the later ones.
    pub fn send(&self, line: &str) {
        self.input.iter().for_each(|input| _ = input.try_send(format!("{line}\n")));
    }

    /// Waits a moment at most. All that the program wrote is heard before its exit.
    pub fn hear(&mut self) -> Heard {
        let exit = self.child.try_wait().ok().flatten();
        self.lines.recv_timeout(LOOKS_EVERY).unwrap_or_else(|silence| {
            if exit.is_none() && silence == RecvTimeoutError::Disconnected {
                thread::sleep(LOOKS_EVERY / 20);
            }
            exit.map_or(Heard::Nothing, Heard::Exit)
        })
    }

    /// Closes the program's input, and gives it a moment to finish by itself.
    pub fn dismiss(mut self) {
        self.input = None;
        let began = Instant::now();
        while began.elapsed() < GRACE && !matches!(self.hear(), Heard::Exit(_)) {}
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // SAFETY: the call takes no pointer. The group is the child's own, made in `start`.
        #[cfg(unix)]
        #[allow(unsafe_code)]
        unsafe {
            libc::killpg(self.child.id() as libc::pid_t, libc::SIGKILL);
        }
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// A child of the same account could otherwise read its parent's keys in `/proc`.
fn hide_own_memory() {
    // SAFETY: the call takes no pointer.
    #[cfg(target_os = "linux")]
    #[allow(unsafe_code)]
    unsafe {
        libc::prctl(libc::PR_SET_DUMPABLE, 0 as libc::c_ulong);
    }
}

/// An endless line arrives in pieces, none of which is a call.
fn listen(pipe: impl Read + Send + 'static, kind: fn(String) -> Heard, heard: SyncSender<Heard>) {
    thread::spawn(move || {
        let mut pipe = BufReader::new(pipe);
        loop {
            let mut line = Vec::new();
            let read = pipe.by_ref().take(MAX_REQUEST_BYTES as u64).read_until(b'\n', &mut line);
            let text = String::from_utf8_lossy(&line).into();
            if read.unwrap_or(0) == 0 || heard.send(kind(text)).is_err() {
                return;
            }
        }
    });
}
