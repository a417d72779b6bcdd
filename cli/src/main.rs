//! `omega-cli`: arguments, files, threads and the terminal. Each command's work is in `formats`.

mod args;
mod batch;
mod command;
mod input;
mod output;
mod project;

use args::Args;
use clap::Parser;
use formats::Status;
use std::process::ExitCode;

/// As a shell reports SIGPIPE. Not 0, since the rest of the input was never judged.
const CLOSED_PIPE: u8 = 141;

fn main() -> ExitCode {
    env_logger::init();
    ExitCode::from(match command::run(Args::parse().command) {
        Ok(status) => status.code(),
        Err(error) if output::is_closed_pipe(&error) => CLOSED_PIPE,
        Err(error) => {
            output::complain(&error);
            Status::Bad.code()
        }
    })
}
