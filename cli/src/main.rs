//! The `omega-cli` program.

fn main() -> std::process::ExitCode {
    omega_cli::run(std::env::args_os().collect()).into()
}
