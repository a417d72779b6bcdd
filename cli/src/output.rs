//! Standard output and standard error.

use formats::omega::smtlib::Channel;
use formats::{Report, Status};
use std::io::{self, ErrorKind, Write};

/// Writes whole lines.
pub fn send(channel: &Channel, lines: &str) -> io::Result<()> {
    match channel {
        Channel::Stdout => {
            let mut out = io::stdout().lock();
            out.write_all(lines.as_bytes())?;
            out.flush()
        }
        Channel::Stderr => io::stderr().write_all(lines.as_bytes()),
        Channel::File(file) => (&*file).write_all(lines.as_bytes()),
    }
}

/// Writes a report's notes and text, and returns its status.
pub fn print(report: &Report) -> io::Result<Status> {
    if !report.notes().is_empty() {
        _ = anstream::stderr().write_all(report.notes().as_bytes());
    }
    send(&Channel::Stdout, report.text()).map(|()| report.status())
}

/// Whether standard output takes colours.
pub fn has_colour() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

pub fn complain(error: &anyhow::Error) {
    _ = send(&Channel::Stderr, &formats::escaped(&format!("error: {error:#}\n")));
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|io| io.kind() == ErrorKind::BrokenPipe)
}
