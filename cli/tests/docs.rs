//! The `console` blocks in the README and the manual are exactly what a terminal shows.
//!
//! A line that starts with `$ ` is a command, run from the repository's root: `omega-cli` with its
//! arguments, or `echo $?`. `TRANSCRIPTS=overwrite cargo test --test docs` brings the output up to date.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Both streams in the order that they were written, and the exit status.
fn run(arguments: &[String]) -> (String, i32) {
    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut child = Command::new(env!("CARGO_BIN_EXE_omega-cli"))
        .args(arguments)
        .current_dir(root())
        .env_remove("RUST_LOG")
        .env("NO_COLOR", "1")
        .stdin(Stdio::null())
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    let mut output = String::new();
    reader.read_to_string(&mut output).unwrap();
    (output, child.wait().unwrap().code().expect("no signal ends it"))
}

/// The page, with what each command prints now.
fn replayed(page: &str) -> String {
    let (mut text, mut is_transcript, mut status) = (String::new(), false, 0);
    for line in page.lines() {
        let command = line.strip_prefix("$ ").filter(|_| is_transcript);
        if line.starts_with("```") {
            is_transcript = line == "```console";
        } else if is_transcript && command.is_none() {
            continue;
        }
        text += line;
        text.push('\n');
        if let Some(command) = command {
            let output;
            (output, status) = match shlex::split(command).as_deref() {
                Some([program, arguments @ ..]) if program == "omega-cli" => run(arguments),
                _ if command == "echo $?" => (format!("{status}\n"), 0),
                _ => panic!("a transcript cannot run `{command}`"),
            };
            text += &output;
        }
    }
    text
}

#[test]
fn transcripts_are_true() {
    let manual = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    for path in manual.filter(|path| path.extension() == Some("md".as_ref())).chain([root().join("README.md")]) {
        let page = std::fs::read_to_string(&path).unwrap();
        let replayed = replayed(&page);
        if std::env::var("TRANSCRIPTS").as_deref() == Ok("overwrite") {
            std::fs::write(&path, replayed).unwrap();
            continue;
        }
        for (line, (written, shown)) in (1..).zip(page.lines().zip(replayed.lines())) {
            assert_eq!(written, shown, "{}:{line}; TRANSCRIPTS=overwrite rewrites it", path.display());
        }
        assert_eq!(page.lines().count(), replayed.lines().count(), "{}", path.display());
    }
}

#[test]
fn a_stale_transcript_is_replaced_and_prose_is_not() {
    let page = |version: &str, status: &str| {
        format!("$ prose\n```console\n$ omega-cli --version\n{version}\n$ echo $?\n{status}\n```\n...\n")
    };
    assert_eq!(replayed(&page("...", "1\n")), page(concat!("omega-cli ", env!("CARGO_PKG_VERSION")), "0"));
}
