//! Files and standard input, as UTF-8 text.

use crate::args::{Input, Options};
use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::{BufRead, BufReader, Read};
use std::{fs::File, path::Path};

/// The longest file, or line of a batch.
const MAX_BYTES: u64 = 128 << 20;

/// How much of a batch is read, and given to a thread, at one time. Less would wake the threads too often.
pub const BLOCK_BYTES: usize = 64 << 10;

pub struct Source {
    pub reader: BufReader<Box<dyn Read + Send>>,
    /// How many lines have been read.
    pub line: usize,
}

pub fn kind(path: &Path, options: &Options) -> Input {
    let by_extension = || Input::from_str(path.extension()?.to_str()?, true).ok();
    options.input.or(options.batch.then_some(Input::Jsonl)).or_else(by_extension).unwrap_or(Input::Json)
}

/// A path as messages show it.
pub fn name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

/// The whole of a file.
pub fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    Source::open(path)?.reader.take(MAX_BYTES + 1).read_to_end(&mut bytes).context("cannot read it")?;
    text(&bytes).map(String::from)
}

/// A C file, whose comments may be in any 8-bit encoding, and whether a compiler can read it as it is.
pub fn read_source(path: &Path) -> Result<(String, bool)> {
    let mut bytes = Vec::new();
    Source::open(path)?.reader.take(MAX_BYTES).read_to_end(&mut bytes).context("cannot read it")?;
    let is_plain = path != "-" && path.is_file() && std::fs::read(path)?.ends_with(&bytes);
    Ok((String::from_utf8_lossy(&bytes).into_owned(), is_plain))
}

pub fn text(bytes: &[u8]) -> Result<&str> {
    ensure!(bytes.len() as u64 <= MAX_BYTES, "it is longer than {} MiB, which is the limit", MAX_BYTES >> 20);
    let text = str::from_utf8(bytes).context("it is not UTF-8, nor UTF-16 with a byte-order mark")?;
    // Joining files leaves their marks at the starts of lines.
    Ok(text.trim_start_matches('\u{feff}'))
}

impl Source {
    pub fn open(path: &Path) -> Result<Source> {
        let file: Box<dyn Read + Send> = if path == "-" {
            Box::new(std::io::stdin())
        } else {
            Box::new(File::open(path).context("cannot open it")?)
        };
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        Ok(Source { reader: BufReader::with_capacity(BLOCK_BYTES, Box::new(decoded)), line: 0 })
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
        self.reader.buffer().contains(&b'\n')
    }
}

pub fn is_blank(line: &[u8]) -> bool {
    line.first() != Some(&b'{') && text(line).is_ok_and(|text| text.trim().is_empty())
}
