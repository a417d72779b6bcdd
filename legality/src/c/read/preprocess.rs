//! Runs the system's C preprocessor. Arguments go to it as arguments, never through a shell.

use super::tokens::marked_file;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The most text that is taken from the preprocessor.
const MAX_BYTES: u64 = 64 << 20;

/// Why a file could not be preprocessed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PreprocessError {
    /// The compiler did not start.
    #[error("cannot run the C preprocessor `{0}` ({1}); install a C compiler, or set CC to one, as in CC=clang")]
    Missing(String, std::io::Error),
    /// It refused the file, and said this.
    #[error("the C preprocessor failed:\n{0}")]
    Failed(String),
    /// Its output is too long.
    #[error("it is longer than {} MiB after preprocessing, which is the limit", MAX_BYTES >> 20)]
    TooLarge,
}

/// A C compiler and its flags.
#[derive(Clone, Debug)]
#[must_use]
pub struct Preprocessor {
    words: Vec<OsString>,
    directory: Option<PathBuf>,
}

impl Default for Preprocessor {
    /// `$CC`, which may have arguments of its own, or else `cc`.
    fn default() -> Preprocessor {
        let compiler = std::env::var("CC").unwrap_or_default();
        let words = shlex::split(&compiler).filter(|_| !Path::new(&compiler).is_file()).unwrap_or(vec![compiler]);
        Preprocessor::new("cc").replaced_by(words)
    }
}

impl Preprocessor {
    /// A compiler that takes gcc's flags.
    pub fn new(compiler: impl Into<OsString>) -> Preprocessor {
        Preprocessor { words: vec![compiler.into()], directory: None }
    }

    fn replaced_by(self, words: Vec<String>) -> Preprocessor {
        if words.is_empty() {
            self
        } else {
            Preprocessor { words: words.into_iter().map(Into::into).collect(), ..self }
        }
    }

    /// Adds flags such as `-DN=8` or `-Iinclude`.
    pub fn args(mut self, flags: impl IntoIterator<Item = impl Into<OsString>>) -> Preprocessor {
        self.words.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Sets the directory from which relative paths start.
    pub fn directory(self, directory: impl Into<PathBuf>) -> Preprocessor {
        Preprocessor { directory: Some(directory.into()), ..self }
    }

    /// The text for [`Source::new`](crate::c::Source::new).
    pub fn run(&self, file: &Path) -> Result<String, PreprocessError> {
        // A compiler would take these for a flag and for a file of flags.
        let is_flag = file.as_os_str().as_encoded_bytes().first().is_some_and(|first| b"-@".contains(first));
        self.output(&[if is_flag { Path::new(".").join(file) } else { file.into() }.into()], "")
    }

    /// As [`Preprocessor::run`], for text that stands for the file of this name.
    pub fn run_text(&self, name: &Path, text: &str) -> Result<String, PreprocessError> {
        let escaped: String = name.to_string_lossy().bytes().map(|byte| format!("\\{byte:03o}")).collect();
        let folder = Path::new(".").join(name.parent().unwrap_or(Path::new("")));
        self.output(&["-iquote".into(), folder.into(), "-".into()], &format!("#line 1 \"{escaped}\"\n{text}"))
    }

    /// The files that went into a preprocessor's output, leaving out the compiler's and the system's own headers.
    pub fn files(output: &str) -> BTreeSet<String> {
        let markers = output.lines().filter_map(|line| Some(line.strip_prefix("# ")?.split_once(' ')?.1));
        // A project's `-isystem` marks its folders too, so only the usual places count as the system's.
        let is_system =
            |name: &str| ["/usr/include/", "/usr/lib/", "/lib/gcc/", "/lib/clang/"].iter().any(|it| name.contains(it));
        let files = markers.map(marked_file).filter(|(name, is_marked)| !(*is_marked && is_system(name)));
        files.map(|(name, _)| name).filter(|name| !name.starts_with('<')).collect()
    }

    fn output(&self, last: &[OsString], input: &str) -> Result<String, PreprocessError> {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).args(["-E", "-dD", "-fopenmp", "-x", "c"]).args(last);
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        let missing = |error| PreprocessError::Missing(self.words[0].to_string_lossy().into(), error);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(missing)?;
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (mut text, mut complaints) = (Vec::new(), Vec::new());
        // Dropping a pipe at its limit ends a preprocessor that would write for ever.
        let read = std::thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut pipe| pipe.write_all(input.as_bytes())));
            scope.spawn(|| stderr.map(|pipe| pipe.take(MAX_BYTES).read_to_end(&mut complaints)));
            stdout.map(|pipe| pipe.take(MAX_BYTES + 1).read_to_end(&mut text)).transpose()
        });
        match read.and(child.wait()).map_err(missing)? {
            _ if text.len() as u64 > MAX_BYTES => Err(PreprocessError::TooLarge),
            status if status.success() => Ok(String::from_utf8_lossy(&text).into_owned()),
            _ => Err(PreprocessError::Failed(
                String::from_utf8_lossy(&complaints).lines().take(20).collect::<Vec<_>>().join("\n"),
            )),
        }
    }
}
