//! Bytes to text: UTF-8, or UTF-16 with a byte-order mark.

use crate::error::{Error, refusing};
use anyhow::{Context, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::{fs::File, io::Read, path::Path};

/// The longest file, or line of a batch.
pub const MAX_BYTES: u64 = 128 << 20;

/// The text of a problem or result file.
pub fn read(path: impl AsRef<Path>) -> Result<String, Error> {
    read_from(&mut refusing(|| File::open(path).context("cannot open it"))?)
}

/// As [`read`], from any source.
pub fn read_from(source: &mut dyn Read) -> Result<String, Error> {
    text(&refusing(|| bytes(source))?).map(String::from)
}

/// The source as UTF-8 without its mark, for reading a line at a time. [`text`] checks each line.
pub fn decoder<R: Read>(source: R) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// Decoded bytes as text.
pub fn text(bytes: &[u8]) -> Result<&str, Error> {
    refusing(|| {
        within_limit(bytes)?;
        let text = str::from_utf8(bytes).context("it is not UTF-8, nor UTF-16 with a byte-order mark")?;
        // Joining files leaves their marks at the starts of lines.
        Ok(text.trim_start_matches('\u{feff}'))
    })
}

/// All of a source, decoded but not yet checked to be UTF-8.
pub(crate) fn bytes(source: &mut dyn Read) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    decoder(source).take(MAX_BYTES + 1).read_to_end(&mut bytes).context("cannot read it")?;
    within_limit(&bytes).map(|()| bytes)
}

fn within_limit(bytes: &[u8]) -> anyhow::Result<()> {
    ensure!(bytes.len() as u64 <= MAX_BYTES, "it is longer than {} MiB, which is the limit", MAX_BYTES >> 20);
    Ok(())
}
