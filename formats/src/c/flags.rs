//! How a file is compiled: the user's own flags, and the commands of a `compile_commands.json`.

use super::words::{self, Flag};
use crate::error::{Error, refusing};
use crate::{file, json};
use anyhow::{Context, Result, ensure};
use legality::c::Preprocessor;
use serde::Deserialize;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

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
    /// The database, once [`Flags::files`] has read it.
    database: Option<Arc<Database>>,
}

#[derive(Debug)]
struct Database {
    path: PathBuf,
    /// The commands for each file, by its real path.
    entries: BTreeMap<PathBuf, Vec<Entry>>,
}

impl Flags {
    /// The real paths of all files in the compilation database, in order. These flags then keep it, and do not read it
    /// again for each file.
    pub fn files(&mut self) -> Result<Vec<PathBuf>, Error> {
        self.database = None;
        self.database = refusing(|| self.database())?;
        Ok(self.database.iter().flat_map(|it| it.entries.keys().cloned()).collect())
    }

    fn database(&self) -> Result<Option<Arc<Database>>> {
        let Some(place) = &self.compile_commands else { return Ok(None) };
        let path = if place.is_dir() { place.join("compile_commands.json") } else { place.clone() };
        if let Some(known) = self.database.clone().filter(|known| known.path == path) {
            return Ok(Some(known));
        }
        let read = || json::parse::<Vec<Entry>>(&file::read(&path)?);
        let mut entries = BTreeMap::<_, Vec<_>>::new();
        for mut entry in read().with_context(|| path.display().to_string())? {
            entry.directory = std::path::absolute(path.parent().unwrap_or(&path).join(".").join(entry.directory))?;
            let file = entry.directory.join(&entry.file);
            entries.entry(file.canonicalize().unwrap_or(file)).or_default().push(entry);
        }
        Ok(Some(Database { path, entries }.into()))
    }
}

#[derive(Clone, Debug, Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

/// One way in which a file is compiled.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Build {
    /// Where the preprocessor runs, if not here.
    pub directory: Option<PathBuf>,
    /// The file name of the compiler in the database.
    pub compiler: Option<String>,
    /// From the database.
    pub flags: Vec<Flag>,
    /// The user's own, which come last.
    words: Vec<OsString>,
    /// What a legal verdict must assume, for the flags that are not followed.
    pub assumptions: Vec<String>,
}

/// Each different way in which a file is compiled. There is at least one.
pub fn builds(path: &Path, flags: &Flags) -> Result<Vec<Build>> {
    let mut words: Vec<OsString> = Vec::new();
    for (flag, values) in [("-D", &flags.define), ("-U", &flags.undefine)] {
        words.extend(values.iter().filter(|value| !value.is_empty()).map(|value| format!("{flag}{value}").into()));
    }
    for folder in &flags.include {
        words.extend(["-I".into(), std::path::absolute(folder)?.into()]);
    }
    let own = Build { words, ..Build::default() };
    let Some(database) = flags.database()? else { return Ok(vec![own]) };
    commands(&database, path, &own).with_context(|| database.path.display().to_string())
}

fn commands(database: &Database, path: &Path, own: &Build) -> Result<Vec<Build>> {
    let mut builds = Vec::new();
    for Entry { directory, command, arguments, .. } in
        database.entries.get(&path.canonicalize()?).into_iter().flatten().cloned()
    {
        let words =
            arguments.or_else(|| words::split(&command?)).context("the command for this file cannot be read")?;
        let compiler = words::compiler(&words);
        let (flags, assumptions) = words::read(words, &directory)?;
        let build = Build { directory: Some(directory), compiler, flags, assumptions, ..own.clone() };
        builds.extend((!builds.contains(&build)).then_some(build));
    }
    ensure!(!builds.is_empty(), "it has no command for this file");
    Ok(builds)
}

impl Build {
    pub fn preprocessor(&self) -> Preprocessor {
        let preprocessor = Preprocessor::default().args(self.flags.concat()).args(&self.words);
        self.directory.iter().fold(preprocessor, Preprocessor::directory)
    }

    fn all_words(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.words.iter().map(|word| word.to_string_lossy()).chain(self.flags.iter().flatten().map(Into::into))
    }

    /// Whether a flag gives a macro a value, as `-DN=8` does for `N`.
    pub fn defines(&self, name: &str) -> bool {
        let start = format!("{name}=");
        self.all_words().any(|word| word.starts_with(&start) || word.contains(&format!("-D{start}")))
    }

    /// Whether a flag has a macro in a value, as `-DVERSION=_OPENMP` does.
    pub fn passes_on(&self, name: &str) -> bool {
        self.all_words().any(|word| word.split_once('=').is_some_and(|(_, value)| value.contains(name)))
    }

    /// The build without the flags that the preprocessor at hand rejects. `None` if it rejects none.
    pub fn tolerated(&self) -> Option<Build> {
        let accepts = |flag: &Flag| Preprocessor::default().args(flag).run_text("-".as_ref(), "").is_ok();
        let mut build = Build { flags: Vec::new(), ..self.clone() };
        for flag in &self.flags {
            if words::is_universal(flag) || accepts(flag) {
                build.flags.push(flag.clone());
                continue;
            }
            let (text, older) = (flag.join(" "), words::older_spellings(flag).into_iter().find(accepts));
            build.assumptions.push(match &older {
                Some(older) => format!("`{text}`, which the preprocessor rejects, acts as `{}`", older.join(" ")),
                None => format!("`{text}`, which the preprocessor rejects, changes nothing"),
            });
            build.flags.extend(older);
        }
        (build != *self).then_some(build)
    }
}
