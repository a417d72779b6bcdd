//! A C file, ready to be preprocessed.

use super::flags::{self, Flags};
use super::reading::{self, Reading};
use super::sources::Sources;
use crate::error::{Error, refusing};
use crate::file;
use anyhow::{Context, Result, ensure};
use legality::c::Preprocessor;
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

/// Whether compilers take a file of this name for C++.
pub fn is_cpp(path: &Path) -> bool {
    let extensions = ["cc", "cp", "cpp", "cxx", "c++", "cppm", "cu", "hip", "hh", "hpp", "hxx", "h++", "tcc", "ii"];
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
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

    /// Each way in which the file is compiled, as the preprocessor at hand sees it, and the original lines.
    pub(super) fn readings(&self) -> Result<(Vec<Reading>, Sources)> {
        ensure!(!is_cpp(&self.path), "it is C++, which is not read; only C is");
        let builds = flags::builds(&self.path, &self.flags)?;
        let path = if builds[0].directory.is_some() { std::path::absolute(&self.path)? } else { self.path.clone() };
        let sources = Sources::new(self.name.clone(), &path, self.text.clone(), builds[0].directory.clone());
        let mut readings = Vec::new();
        for (at, build) in builds.iter().enumerate() {
            let run = |preprocessor: Preprocessor| {
                if self.is_plain { preprocessor.run(&path) } else { preprocessor.run_text(&path, &self.text) }
            };
            let name =
                (builds.len() > 1).then(|| format!("under command {} of {} for this file", at + 1, builds.len()));
            readings.extend(reading::of_build(build, name, &self.text, &run)?);
        }
        Ok((readings, sources))
    }
}
