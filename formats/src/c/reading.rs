//! A file's readings: one for each of its commands, and for each version of OpenMP that it tells apart.
//!
//! A construct is legal only if it is so in every reading that has it.

use super::assumed::{Assumed, Unsuited};
use super::compiler;
use super::flags::Build;
use super::versions::{self, MACRO};
use crate::{file, options::Options};
use anyhow::{Result, ensure};
use legality::c::{Construct, PreprocessError, Preprocessor, Ruling, Source};
use omega::Solver;
use rustc_hash::FxHashMap;

/// Each costs a run of the preprocessor. OpenMP has had eleven.
const MAX_VERSIONS: usize = 24;

pub struct Reading {
    pub text: String,
    /// What tells it from the others.
    pub name: Option<String>,
    pub assumptions: Vec<String>,
}

type Run<'a> = &'a dyn Fn(Preprocessor) -> Result<String, PreprocessError>;

/// The readings under one build. The first is by the preprocessor's own version, if the file accepts that.
pub fn of_build(build: &Build, name: Option<String>, main: &str, run: Run) -> Result<Vec<Reading>> {
    let plain = run(build.preprocessor());
    if let (Err(PreprocessError::Failed(_)), Some(tolerated)) =
        (&plain, plain.is_err().then(|| build.tolerated()).flatten())
    {
        return of_build(&tolerated, name, main, run);
    }
    let (mut texts, mut assumptions) = (Vec::new(), build.assumptions.clone());
    let expanded = plain.as_deref().unwrap_or_default();
    let mut own = headers(build, expanded);
    own.push(main.into());
    // A header that only one version includes may tell further ones apart.
    let mut tried = Vec::new();
    while let Some(date) = dates(build, &own).into_iter().find(|date| !tried.contains(date)) {
        tried.push(date);
        ensure!(
            tried.len() <= MAX_VERSIONS,
            "it tells more than {MAX_VERSIONS} values of `{MACRO}` apart, which is the limit; `-D{MACRO}=202111` picks one"
        );
        match run(build.preprocessor().args([format!("-U{MACRO}"), format!("-D{MACRO}={date}")])) {
            Ok(text) => {
                own.extend(Vec::from_iter(headers(build, &text).into_iter().filter(|it| !own.contains(it))));
                texts.push((text, Some(format!("with `{MACRO}` = {date}"))));
            }
            Err(_) => assumptions.push(format!("`{MACRO}` is not {date}, with which the file does not preprocess")),
        }
    }
    assumptions.extend(build.compiler.as_deref().and_then(|name| compiler::assumption(name, expanded, &own)));
    match plain {
        Ok(text) => texts.insert(0, (text, None)),
        Err(error) if texts.is_empty() => return Err(error.into()),
        Err(_) => {}
    }
    let mut readings: Vec<Reading> = Vec::new();
    for (text, version) in texts {
        if readings.iter().all(|known| code(&known.text).ne(code(&text))) {
            let name = name.iter().cloned().chain(version).reduce(|first, second| format!("{first}, {second}"));
            readings.push(Reading { text, name, assumptions: assumptions.clone() });
        }
    }
    Ok(readings)
}

/// The lines that can matter to a verdict.
fn code(text: &str) -> impl Iterator<Item = &str> {
    let is_own = |line: &str| {
        ["#define ", "#undef "]
            .iter()
            .any(|start| line.strip_prefix(start).is_some_and(|it| it.split(' ').next() == Some(MACRO)))
    };
    text.lines().filter(move |line| !line.starts_with("# ") && !line.trim().is_empty() && !is_own(line))
}

/// The texts of the user's own files that went into a preprocessor's output.
fn headers(build: &Build, expanded: &str) -> Vec<String> {
    let read = |name: &String| {
        let path = build.directory.clone().unwrap_or_default().join(name);
        let bytes = file::bytes(&mut std::fs::File::open(&path).ok().filter(|_| path.is_file())?).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    };
    Preprocessor::files(expanded).iter().filter_map(read).collect()
}

/// The versions to read these texts under, beside the preprocessor's own.
fn dates(build: &Build, texts: &[String]) -> Vec<i64> {
    // The user has chosen a version.
    if build.defines(MACRO) {
        return Vec::new();
    }
    let flags = build.passes_on(MACRO).then_some(MACRO);
    versions::told_apart(texts.iter().map(String::as_str).chain(flags))
}

/// The constructs of all readings, each with its worst verdict.
pub fn constructs(readings: &[Reading], options: &Options, solver: &mut Solver) -> Result<(Vec<Construct>, Unsuited)> {
    let mut assumed = Assumed::new(&options.assume);
    let (mut all, mut places) = (Vec::<Construct>::new(), FxHashMap::default());
    for reading in readings {
        let source = Source::new(&reading.text).reassociate(options.reassociate);
        let constructs = assumed.apply(|texts| source.constructs(texts, solver))?;
        let mut counts: FxHashMap<_, usize> = FxHashMap::default();
        for mut construct in constructs {
            match &mut construct.ruling {
                Ruling::Legal(own) | Ruling::RaceFree(own) => own.extend_from_slice(&reading.assumptions),
                _ => construct.notes.extend(reading.name.iter().map(|name| format!("this is so {name}"))),
            }
            let top = &construct.directives[0].location;
            let count = counts.entry((top.file.clone(), top.line)).or_default();
            *count += 1;
            let texts = Vec::from_iter(construct.directives.iter().map(|it| it.text.clone()));
            match *places.entry((top.file.clone(), top.line, *count, texts)).or_insert(all.len()) {
                at if at == all.len() => all.push(construct),
                at => all[at].merge(construct),
            }
        }
    }
    if readings.len() > 1 {
        let files = Vec::from_iter(all.iter().map(|it| it.directives[0].location.file.clone()));
        let place = |it: &legality::c::Location| (files.iter().position(|file| *file == it.file), it.line);
        all.sort_by_cached_key(|it| place(&it.directives[0].location));
    }
    Ok((all, assumed.unsuited()))
}
