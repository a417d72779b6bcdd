//! `omega-cli`: arguments, files, threads and the terminal. Each command's work is in `formats`.
//!
//! This is a program, which prints and handles Ctrl-C. It is a library only so that the Python wheel can hold it.

mod args;
mod batch;
mod command;
mod input;
mod kernel;
mod output;
mod project;

use args::Args;
use clap::Parser;
use formats::Status;
use std::ffi::OsString;

/// As a shell reports SIGPIPE. Not 0, since the rest of the input was never judged.
const CLOSED_PIPE: u8 = 141;

/// Runs one command line, which starts with the program's name, and gives the exit status. Call it once in a process.
pub fn run(arguments: Vec<OsString>) -> u8 {
    _ = env_logger::try_init();
    let args = match Args::try_parse_from(arguments) {
        Ok(args) => args,
        Err(usage) => {
            _ = usage.print();
            return if usage.use_stderr() { Status::Bad } else { Status::Fine }.code();
        }
    };
    match command::run(args.command) {
        Ok(status) => status.code(),
        Err(error) if output::is_closed_pipe(&error) => CLOSED_PIPE,
        Err(error) => {
            output::complain(&error);
            Status::Bad.code()
        }
    }
}
