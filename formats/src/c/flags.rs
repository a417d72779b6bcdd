//! The preprocessor's flags, from the command line and from `compile_commands.json`.

use crate::{file, json};
use anyhow::{Context, Result};
use legality::c::Preprocessor;
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// Flags with a value, joined or in the next word, that change what the preprocessor makes of a file.
const WITH_VALUE: [&str; 10] =
    ["-D", "-U", "-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-isysroot", "--sysroot"];

/// The starts of other such flags. Anything else, which might write files or load plugins, is left out.
const ALONE: [&str; 11] =
    ["-std=", "-ansi", "-O", "-march=", "-mavx", "-msse", "-mfma", "-m32", "-m64", "-nostdinc", "-pthread"];

/// How a file is preprocessed. The preprocessor is `$CC`, or else `cc`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Flags {
    /// Macros, as `NAME` or `NAME=VALUE`.
    pub define: Vec<String>,
    /// Macros to undefine, after all definitions.
    pub undefine: Vec<String>,
    /// Folders to search for headers.
    pub include: Vec<PathBuf>,
    /// A `compile_commands.json` with the file's flags, or the folder that holds one.
    pub compile_commands: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

/// The preprocessor for a file, and the directory that it runs in if that is not this one.
pub fn preprocessor(path: &Path, flags: &Flags) -> Result<(Preprocessor, Option<PathBuf>)> {
    let (mut preprocessor, mut directory) = (Preprocessor::default(), None);
    if let Some(place) = &flags.compile_commands {
        let database = if place.is_dir() { place.join("compile_commands.json") } else { place.clone() };
        let (words, start) = command(&database, path).with_context(|| database.display().to_string())?;
        (preprocessor, directory) = (preprocessor.args(relevant(words)).directory(&start), Some(start));
    }
    for (flag, values) in [("-D", &flags.define), ("-U", &flags.undefine)] {
        preprocessor =
            preprocessor.args(values.iter().filter(|value| !value.is_empty()).map(|value| format!("{flag}{value}")));
    }
    for folder in &flags.include {
        preprocessor = preprocessor.args(["-I".into(), std::path::absolute(folder)?]);
    }
    Ok((preprocessor, directory))
}

fn command(database: &Path, path: &Path) -> Result<(Vec<String>, PathBuf)> {
    let (entries, wanted): (Vec<Entry>, _) = (json::parse(&file::read(database)?)?, path.canonicalize()?);
    let directory = |entry: &Entry| database.parent().unwrap_or(database).join(&entry.directory);
    let entry = entries
        .into_iter()
        .find(|entry| directory(entry).join(&entry.file).canonicalize().is_ok_and(|file| file == wanted));
    let entry = entry.context("it has no command for this file")?;
    let start = std::path::absolute(directory(&entry))?;
    let words = entry
        .arguments
        .or_else(|| shlex::split(&entry.command?))
        .context("the command for this file cannot be read")?;
    Ok((words, start))
}

fn relevant(words: Vec<String>) -> Vec<String> {
    let (mut kept, mut words) = (Vec::new(), words.into_iter().skip(1));
    while let Some(word) = words.next() {
        if WITH_VALUE.contains(&word.as_str()) {
            // A compiler reads more flags from a word that starts with `@`.
            kept.extend(
                words
                    .next()
                    .filter(|value| !value.starts_with('@'))
                    .into_iter()
                    .flat_map(|value| [word.clone(), value]),
            );
        } else if word.starts_with("-X") || word == "-include-pch" {
            words.next();
        } else if WITH_VALUE.iter().chain(&ALONE).any(|start| word.starts_with(start)) {
            kept.push(word);
        }
    }
    kept
}
