//! `omega-cli`: arguments, files, batches, threads, text and pictures. The libraries decide.

mod args;
mod batch;
mod c;
mod command;
mod format;
mod input;
mod json;
mod picture;
mod report;

use args::Args;
use clap::Parser;
use report::Status;
use std::io::ErrorKind;
use std::process::ExitCode;

fn main() -> ExitCode {
    env_logger::init();
    // Worker threads use the arguments until the process ends.
    let args: &'static Args = Box::leak(Box::new(Args::parse()));
    match command::run(&args.command) {
        Ok(status) => status.into(),
        Err(error) if is_closed_pipe(&error) => {
            // As a shell reports SIGPIPE. Not 0, since the rest of the input was never judged.
            ExitCode::from(141)
        }
        Err(error) => {
            report::complain(error);
            Status::Bad.into()
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == ErrorKind::BrokenPipe)
}
