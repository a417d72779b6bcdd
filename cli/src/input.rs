//! Files and standard input, as UTF-8 text.

use crate::args::{Input, Options};
use anyhow::{Context, Result};
use clap::ValueEnum;
use formats::file::{self, MAX_BYTES};
use formats::{Notation, c};
use std::io::{BufRead, BufReader, Read};
use std::{fs::File, path::Path};

/// How much of a batch is read, and given to a thread, at one time. Less would wake the threads too often.
pub const BLOCK_BYTES: usize = 64 << 10;

pub struct Source {
    pub reader: BufReader<Box<dyn Read + Send>>,
    /// How many lines have been read.
    pub line: usize,
}

pub fn kind(path: &Path, options: &Options) -> Input {
    let by_extension =
        || Input::from_str(path.extension()?.to_str()?, true).ok().or(c::is_cpp(path).then_some(Input::C));
    options.input.or(options.batch.then_some(Input::Jsonl)).or_else(by_extension).unwrap_or(Input::Json)
}

/// A path as messages show it.
pub fn name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

/// The notation of the systems in a file.
pub fn notation(kind: Input) -> Notation {
    match kind {
        Input::Json | Input::Jsonl | Input::C | Input::Ttir => Notation::Json,
        Input::Smt2 => Notation::Smt2,
        Input::Isl => Notation::Isl,
    }
}

/// The whole of a file.
pub fn read(path: &Path) -> Result<String> {
    Ok(if path == "-" { file::read_from(&mut std::io::stdin()) } else { file::read(path) }?)
}

pub fn read_c(path: &Path, flags: &c::Flags) -> Result<c::Unit> {
    Ok(if path == "-" { c::Unit::read(&name(path), &mut std::io::stdin(), flags) } else { c::Unit::open(path, flags) }?)
}

impl Source {
    pub fn open(path: &Path) -> Result<Source> {
        let source: Box<dyn Read + Send> = if path == "-" {
            Box::new(std::io::stdin())
        } else {
            Box::new(File::open(path).context("cannot open it")?)
        };
        Ok(Source { reader: BufReader::with_capacity(BLOCK_BYTES, Box::new(file::decoder(source))), line: 0 })
    }

    /// Appends the next line, with its line break. Tells whether there was one.
    pub fn read_line(&mut self, bytes: &mut Vec<u8>) -> std::io::Result<bool> {
        let length = self.reader.by_ref().take(MAX_BYTES + 1).read_until(b'\n', bytes)?;
        if length as u64 > MAX_BYTES && bytes.last() != Some(&b'\n') {
            self.reader.skip_until(b'\n')?;
        }
        self.line += 1;
        Ok(length > 0)
    }

    /// The next line that is not blank.
    pub fn next_filled_line(&mut self) -> std::io::Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        while self.read_line(&mut bytes)? {
            if !is_blank(&bytes) {
                return Ok(Some(bytes));
            }
            bytes.clear();
        }
        Ok(None)
    }

    /// Whether a whole line can be read without waiting.
    pub fn has_line(&self) -> bool {
        memchr::memchr(b'\n', self.reader.buffer()).is_some()
    }
}

pub fn is_blank(line: &[u8]) -> bool {
    line.first() != Some(&b'{') && file::text(line).is_ok_and(|text| text.trim().is_empty())
}
