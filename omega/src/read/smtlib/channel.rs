//! Where a script asks for its output to go. A session only keeps track: its caller opens files, and writes.

use std::fs::File;

/// The value of `:regular-output-channel` or `:diagnostic-output-channel`.
#[derive(Debug)]
pub enum Channel {
    /// `"stdout"`.
    Stdout,
    /// `"stderr"`.
    Stderr,
    /// Any other name, as opened by the function given to [`Session::open_files_with`](super::Session::open_files_with).
    File(File),
}

pub(super) type Open = fn(&str) -> std::io::Result<File>;
