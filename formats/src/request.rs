//! Any command, named in text with its flags in JSON. It is how other languages reach all that the command does.
//!
//! `omega-cli project set.isl --onto x,y` is the command `project` with `{"Input": "isl", "Onto": ["x", "y"]}`.

#[cfg(feature = "c")]
use crate::c;
use crate::error::{Error, refusing};
use crate::json::{self, Number, Pairs, any_case};
use crate::options::{Basis, Format, Notation, Options};
use crate::{Comparison, Operand, Report, Worker};
use anyhow::{Context, Result, anyhow, bail, ensure};
use omega::{Method, Names};
use serde::Deserialize;
#[cfg(feature = "c")]
use std::path::PathBuf;

/// Each command, and how many texts it reads.
const COMMANDS: [(&str, usize); 11] = [
    ("check", 1),
    ("deps", 1),
    ("extract", 1),
    ("solve", 1),
    ("race", 1),
    ("project", 1),
    ("implies", 2),
    ("equivalent", 2),
    ("convert", 1),
    ("verify", 2),
    ("disjuncts", 1),
];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(remote = "Self", rename_all = "PascalCase", default, deny_unknown_fields)]
struct Flags {
    input: Language,
    format: Style,
    to: Option<Language>,
    onto: Vec<String>,
    relations: Option<Relations>,
    method: Option<Steps>,
    assume: Vec<String>,
    params: Pairs<Number>,
    proof: bool,
    brute: bool,
    find_legal: bool,
    conditions: bool,
    all: bool,
    reassociate: bool,
    diagnostics: bool,
    stats: bool,
    #[cfg(feature = "c")]
    file: Option<PathBuf>,
    #[cfg(feature = "c")]
    define: Vec<String>,
    #[cfg(feature = "c")]
    undefine: Vec<String>,
    #[cfg(feature = "c")]
    include: Vec<PathBuf>,
    #[cfg(feature = "c")]
    compile_commands: Option<PathBuf>,
}
any_case!(strict Flags);

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Language {
    #[default]
    Json,
    Isl,
    Smt2,
    #[cfg(feature = "c")]
    C,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Style {
    #[default]
    Json,
    Text,
    Svg,
    Sarif,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Relations {
    Memory,
    Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Steps {
    Guarded,
    Pure,
}

impl Language {
    fn notation(self) -> Result<Notation> {
        match self {
            Language::Json => Ok(Notation::Json),
            Language::Isl => Ok(Notation::Isl),
            Language::Smt2 => Ok(Notation::Smt2),
            #[cfg(feature = "c")]
            Language::C => bail!("expected `json`, `isl` or `smt2`, not `c`"),
        }
    }
}

/// A command's flags. The result is JSON unless `Format` says `text`, `svg` or `sarif`.
///
/// ```
/// use formats::{Options, Request};
///
/// let mut request = Request::new(r#"{"Input": "isl", "Onto": ["i"], "Format": "text"}"#, Options::default())?;
/// assert_eq!(request.run("project", &["{ [i, j] : 0 <= j < i }"])?.text(), "{ [i] : i >= 1 }\n");
/// # Ok::<(), formats::Error>(())
/// ```
#[derive(Debug)]
pub struct Request {
    flags: Flags,
    worker: Worker,
}

impl Request {
    /// Reads the flags: an object whose keys are the command's, as in `{"FindLegal": true}`. Of `limits`, only the time,
    /// the steps, the memory and the cancel flag are used.
    pub fn new(flags: &str, limits: Options) -> Result<Request, Error> {
        let flags: Flags = refusing(|| json::parse(flags).context("flags"))?;
        let options = Options {
            method: if flags.method == Some(Steps::Pure) { Method::Pure } else { Method::Guarded },
            format: Some(if flags.format == Style::Text { Format::Text } else { Format::Json }),
            colour: false,
            diagnostics: flags.diagnostics,
            stats: flags.stats,
            proof: flags.proof,
            assume: flags.assume.clone(),
            reassociate: flags.reassociate,
            brute: flags.brute,
            params: flags.params.0.iter().map(|(name, value)| (name.clone(), value.0.clone())).collect(),
            find_legal: flags.find_legal,
            conditions: flags.conditions,
            all: flags.all,
            svg: flags.format == Style::Svg,
            relations: flags.relations.map(|it| if it == Relations::Memory { Basis::Memory } else { Basis::Value }),
            ..limits
        };
        Ok(Request { flags, worker: Worker::new(options) })
    }

    /// Runs a command on the texts of its files. A C file that `File` names is read from there if no text is given.
    pub fn run(&mut self, command: &str, texts: &[&str]) -> Result<Report, Error> {
        let report = refusing(|| self.dispatch(command, texts))?;
        self.styled(report)
    }

    /// Lets `work` report with these flags, as [`PreparedProblem::report`](crate::PreparedProblem::report) does.
    pub fn report(&mut self, work: impl FnOnce(&mut Worker) -> Result<Report, Error>) -> Result<Report, Error> {
        refusing(|| {
            ensure!(self.flags.assume.is_empty(), "`Assume` must be given when the program is read");
            self.refuse_sarif()
        })?;
        let report = work(&mut self.worker)?;
        self.styled(report)
    }

    fn styled(&self, mut report: Report) -> Result<Report, Error> {
        if self.flags.format == Style::Svg {
            report.text = refusing(|| report.svg.take().context("only a decided verdict of `check` has a picture"))?;
        }
        Ok(report)
    }

    fn refuse_sarif(&self) -> Result<()> {
        ensure!(self.flags.format != Style::Sarif, "the format `sarif` suits only a verdict on a source file");
        Ok(())
    }

    fn dispatch(&mut self, command: &str, texts: &[&str]) -> Result<Report> {
        let unknown = || anyhow!(Names::unknown("command", command, COMMANDS.map(|(name, _)| name)));
        let (_, needed) = COMMANDS.into_iter().find(|(name, _)| *name == command).ok_or_else(unknown)?;
        let texts = texts.iter().map(|text| crate::file::text(text.as_bytes())).collect::<Result<Vec<_>, _>>()?;
        #[cfg(feature = "c")]
        if self.flags.input == Language::C {
            return self.on_c(command, &texts);
        }
        ensure!(texts.len() == needed, "`{command}` reads {needed} inputs, and got {}", texts.len());
        self.refuse_sarif()?;
        let (Request { flags, worker }, text) = (self, texts[0]);
        let from = flags.input.notation()?;
        let compare = |question, worker: &mut Worker| {
            let operands =
                [("the first", text), ("the second", texts[1])].map(|(name, it)| Operand::new(name, it, from));
            crate::compare(question, operands, worker)
        };
        let takes_assumptions = ["check", "deps", "convert", "verify"].contains(&command);
        ensure!(takes_assumptions || flags.assume.is_empty(), "`{command}` takes no `Assume`");
        Ok(match (command, from) {
            ("solve", _) => crate::solve(text, from, worker),
            ("project", _) => crate::project(text, from, &flags.onto, worker),
            ("convert", _) => crate::convert(text, from, flags.to.context("`convert` needs `To`")?.notation()?, worker),
            ("implies", _) => compare(Comparison::Implies, worker),
            ("equivalent", _) => compare(Comparison::Equivalent, worker),
            ("verify", _) => crate::verify(text, from, texts[1], worker),
            ("check", Notation::Json) => crate::check(text, worker),
            ("deps", Notation::Json) => crate::deps(text, worker),
            ("race", Notation::Json) => crate::race(text, worker),
            ("disjuncts", Notation::Json) => crate::disjuncts(text, worker),
            _ => bail!("`{command}` does not read this kind of `Input`"),
        }?)
    }

    #[cfg(feature = "c")]
    fn on_c(&mut self, command: &str, texts: &[&str]) -> Result<Report> {
        let Flags { file, define, undefine, include, compile_commands, .. } = self.flags.clone();
        let mut flags = c::Flags::default();
        (flags.define, flags.undefine, flags.include) = (define, undefine, include);
        flags.compile_commands = compile_commands;
        let name = file.clone().unwrap_or_else(|| "input.c".into());
        let unit = match (texts, file) {
            ([text], _) => Ok(c::Unit::new(&name, text, &flags)),
            ([], Some(path)) => c::Unit::open(&path, &flags),
            _ => bail!("C is read from one text, or from the `File`"),
        };
        unit.map_err(Into::into).and_then(|unit| self.on_unit(command, &unit)).context(name.display().to_string())
    }

    #[cfg(feature = "c")]
    fn on_unit(&mut self, command: &str, unit: &c::Unit) -> Result<Report> {
        let Flags { proof, brute, all, format, to, .. } = self.flags;
        ensure!(!(proof || brute || all), "`Proof`, `Brute` and `All` suit only JSON; `extract` turns C into that");
        if (command, format) == ("check", Style::Sarif) {
            let mut log = c::Sarif::default();
            let mut report = log.check(unit, &mut self.worker)?;
            report.text = log.finish();
            return Ok(report);
        }
        self.refuse_sarif()?;
        Ok(match (command, to) {
            ("check", _) => c::check(unit, &mut self.worker),
            ("deps", _) => c::deps(unit, &mut self.worker),
            ("extract", _) => c::extract(unit, &mut self.worker),
            ("convert", Some(Language::Isl)) => c::to_isl(unit, &mut self.worker),
            ("convert", _) => bail!("C converts only to `isl`; `extract` makes JSON"),
            _ => bail!("`{command}` does not read C"),
        }?)
    }
}
