//! Many C files as one run: a construct that several of them include is reported once, and a summary comes last.

use super::check::Checked;
use super::entry;
use super::sarif::Sarif;
use crate::error::{Error, refusing};
use crate::options::{Format, Options};
use crate::report::{Report, Status};
use legality::c::Construct;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::path::PathBuf;

/// How many kinds of obstacle the summary lists.
const COMMONEST: usize = 10;

/// From the best to the worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Legal,
    Suppressed,
    /// With the kind of its first obstacle.
    Undecided(String),
    Illegal,
}

/// A construct in every file alike: its file, line and directives, and how many before it on that line have the same.
type Identity = ((PathBuf, usize, Vec<String>), usize);

/// The verdicts of a run over many files.
///
/// ```
/// use formats::c::{Checked, Flags, Project, Unit};
///
/// let text = "void zero(int n, int *a) {\n#pragma omp parallel for\nfor (int i = 0; i < n; i++) a[i] = 0;\n}";
/// let (mut project, mut worker) = (Project::new(formats::Options::default()), formats::Worker::default());
/// for name in ["one.c", "two.c"] {
///     let checked = Checked::new(&Unit::new(name.as_ref(), text, &Flags::default()), &mut worker)?;
///     print!("{}", project.add(checked, None)?.text());
/// }
/// assert_eq!(project.summary().text(), "2 files: 2 legal, 0 illegal, 0 undecided\n");
/// # Ok::<(), formats::Error>(())
/// ```
#[derive(Debug)]
pub struct Project {
    options: Options,
    verdicts: FxHashMap<Identity, Verdict>,
    files: usize,
    failed: usize,
    skipped: usize,
    is_listed: bool,
    /// For each condition of the user's: why it did not suit some file, and whether it suited any.
    assumed: Vec<(Option<legality::Error>, bool)>,
}

/// An obstacle without the code that it quotes, so that like ones are counted together.
fn kind(construct: &Construct, options: &Options) -> String {
    let cause = entry::obstacles(construct).first().map(|it| entry::cause(it, options)).unwrap_or_default();
    let is_keyword = |word: &str| {
        let is_of_directive = || construct.directives.iter().any(|it| it.text.contains(&format!(" {word}")));
        ["volatile", "parallel", "goto", "asm", "return", "target"].contains(&word)
            || (cause.contains("modelled") && is_of_directive())
    };
    let piece = |(at, text): (usize, &str)| {
        if at % 2 == 0 {
            text.into()
        } else if is_keyword(text) {
            format!("`{text}`")
        } else {
            "…".to_owned()
        }
    };
    cause.split('`').enumerate().map(piece).collect()
}

impl Project {
    /// A run with these options, which its workers must have too.
    pub fn new(options: Options) -> Project {
        let assumed = options.assume.iter().map(|_| (None, false)).collect();
        Project { options, verdicts: FxHashMap::default(), files: 0, failed: 0, skipped: 0, is_listed: false, assumed }
    }

    /// Chooses whether the user listed the files one by one. Each then gets all that [`check`](super::check) says of its own
    /// lines and, in JSON, of its headers' too.
    #[must_use]
    pub fn listed(self, is_listed: bool) -> Project {
        Project { is_listed, ..self }
    }

    /// The next file's report, without the constructs that an earlier one had, unless they are worse here.
    pub fn add(&mut self, mut checked: Checked, log: Option<&mut Sarif>) -> Result<Report, Error> {
        self.files += 1;
        for ((known, is_used), error) in self.assumed.iter_mut().zip(std::mem::take(&mut checked.unsuited)) {
            *is_used |= error.is_none() && !checked.constructs.is_empty();
            *known = known.take().or(error);
        }
        let (mut counts, mut reported) = (FxHashMap::<_, usize>::default(), Vec::new());
        for (construct, allowed) in std::mem::take(&mut checked.constructs) {
            let verdict = match construct.ruling.is_legal() {
                _ if allowed.covers(&construct) => Verdict::Suppressed,
                Some(true) => Verdict::Legal,
                Some(false) => Verdict::Illegal,
                None => Verdict::Undecided(kind(&construct, &self.options)),
            };
            let (top, texts) =
                (&construct.directives[0].location, construct.directives.iter().map(|it| it.text.clone()));
            let file = PathBuf::from(checked.sources.name(top));
            let place = (file.canonicalize().unwrap_or(file), top.line, texts.collect());
            let identity = (place.clone(), *counts.entry(place).and_modify(|count| *count += 1).or_default());
            let is_new = match (self.verdicts.get(&identity), &verdict) {
                (Some(Verdict::Undecided(_)), Verdict::Undecided(_)) => false,
                (known, _) => known < Some(&verdict),
            };
            if is_new && !construct.is_derived {
                self.verdicts.insert(identity, verdict);
            }
            let is_whole =
                self.is_listed && (self.options.format == Some(Format::Json) || checked.sources.is_main(top));
            reported.extend((is_new || is_whole).then_some((construct, allowed)));
        }
        let is_named = self.is_listed && counts.is_empty();
        checked.constructs = reported;
        refusing(|| checked.report(log, &self.options, is_named))
    }

    /// Counts a file that could not be checked.
    pub fn fail(&mut self) {
        self.failed += 1;
    }

    /// Counts files of the project that are not C.
    pub fn skip(&mut self, files: usize) {
        self.skipped += files;
    }

    /// The counts and the commonest obstacles, as text. A condition that suited no file is an error in its notes.
    pub fn summary(self) -> Report {
        let (mut report, mut obstacles) = (Report::default(), FxHashMap::<&str, usize>::default());
        for verdict in self.verdicts.values() {
            if let Verdict::Undecided(kind) = verdict {
                *obstacles.entry(kind).or_default() += 1;
            }
        }
        let count = |wanted: Verdict| self.verdicts.values().filter(|it| **it == wanted).count();
        let (legal, illegal, undecided) =
            (count(Verdict::Legal), count(Verdict::Illegal), obstacles.values().sum::<usize>());
        let files = |count: usize| format!("{count} file{}", if count == 1 { "" } else { "s" });
        let extras = [
            (count(Verdict::Suppressed), format!(", {} suppressed", count(Verdict::Suppressed))),
            (self.failed, format!("; {} could not be checked", files(self.failed))),
            (self.skipped, format!("; {} in other languages not read", files(self.skipped))),
        ];
        let extras: String = extras.into_iter().filter(|it| it.0 > 0).map(|it| it.1).collect();
        report.line(format_args!(
            "{}: {legal} legal, {illegal} illegal, {undecided} undecided{extras}",
            files(self.files)
        ));
        let mut obstacles = Vec::from_iter(obstacles);
        obstacles.sort_unstable_by_key(|(kind, count)| (Reverse(*count), *kind));
        if !obstacles.is_empty() {
            report.line("The commonest obstacles:");
        }
        obstacles.iter().take(COMMONEST).for_each(|(kind, count)| report.line(format_args!("{count:6}  {kind}")));
        for error in self.assumed.iter().filter_map(|(error, is_used)| error.as_ref().filter(|_| !is_used)) {
            report.note(format_args!("error: {error}"));
            report.raise(Status::Bad);
        }
        report
    }
}
