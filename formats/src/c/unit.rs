//! A C file, ready to be preprocessed.

use super::flags::{self, Flags};
use super::sources::Sources;
use crate::error::{Error, refusing};
use crate::file;
use anyhow::{Context, Result};
use std::io::Read;
use std::path::{Path, PathBuf};

/// A C file, with its flags.
#[derive(Clone, Debug)]
pub struct Unit {
    path: PathBuf,
    /// What reports call it.
    pub(super) name: String,
    text: String,
    /// Whether a compiler can read the same text from `path`.
    is_plain: bool,
    flags: Flags,
}

impl Unit {
    /// Reads a file. Its comments may be in any 8-bit encoding.
    pub fn open(path: &Path, flags: &Flags) -> Result<Unit, Error> {
        refusing(|| {
            let bytes = file::bytes(&mut std::fs::File::open(path).context("cannot open it")?)?;
            let is_plain = path.is_file() && std::fs::read(path)?.ends_with(&bytes);
            Ok(Unit { is_plain, ..Unit::new(path, &String::from_utf8_lossy(&bytes), flags) })
        })
    }

    /// As [`Unit::open`], from a source that is no file.
    pub fn read(name: &str, source: &mut dyn Read, flags: &Flags) -> Result<Unit, Error> {
        refusing(|| Ok(Unit::new(name.as_ref(), &String::from_utf8_lossy(&file::bytes(source)?), flags)))
    }

    /// Text that stands for the file at `path`, whose folder is searched for headers.
    pub fn new(path: &Path, text: &str, flags: &Flags) -> Unit {
        let name = path.display().to_string();
        Unit { path: path.into(), name, text: text.into(), is_plain: false, flags: flags.clone() }
    }

    /// The preprocessed text, and the original lines.
    pub(super) fn preprocess(&self) -> Result<(String, Sources)> {
        let (preprocessor, directory) = flags::preprocessor(&self.path, &self.flags)?;
        let path = if directory.is_some() { std::path::absolute(&self.path)? } else { self.path.clone() };
        let expanded =
            if self.is_plain { preprocessor.run(&path)? } else { preprocessor.run_text(&path, &self.text)? };
        Ok((expanded, Sources::new(self.name.clone(), &path, self.text.clone(), directory)))
    }
}
