//! Any command, named in text with its flags in JSON. It is how other languages reach all that the command does.
//!
//! `omega-cli project set.isl --onto x,y` is the command `project` with `{"Input": "isl", "Onto": ["x", "y"]}`.

#[cfg(feature = "c")]
mod c;
mod flags;
#[cfg(feature = "triton")]
mod triton;

use crate::error::{Error, refusing};
use crate::json;
use crate::options::{Basis, Format, Notation, Options};
use crate::{Comparison, Operand, Report, Worker};
use anyhow::{Context, Result, anyhow, bail, ensure};
use flags::{Flags, Relations, Steps, Style};
use omega::{Method, Names};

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

    /// Runs a command on the texts of its files. A source file that `File` names is read from there if no text is given.
    pub fn run(&mut self, command: &str, texts: &[&str]) -> Result<Report, Error> {
        let mut report = refusing(|| self.dispatch(command, texts))?;
        for key in self.flags.unused_by(command) {
            report.note(format_args!("note: `{key}` has no effect on this `{command}`"));
        }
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
        if self.flags.format != Style::Svg {
            return Ok(report);
        }
        let picture = refusing(|| report.svg.take().context("only a decided verdict of `check` has a picture"))?;
        Ok(report.with_text(picture))
    }

    fn refuse_sarif(&self) -> Result<()> {
        ensure!(self.flags.format != Style::Sarif, "the format `sarif` suits only a verdict on a source file");
        Ok(())
    }

    fn dispatch(&mut self, command: &str, texts: &[&str]) -> Result<Report> {
        let unknown = || anyhow!(Names::unknown("command", command, COMMANDS.map(|(name, _)| name)));
        let (_, needed) = COMMANDS.into_iter().find(|(name, _)| *name == command).ok_or_else(unknown)?;
        let texts = texts.iter().map(|text| crate::file::text(text.as_bytes())).collect::<Result<Vec<_>, _>>()?;
        #[cfg(feature = "triton")]
        if self.flags.input == flags::Language::Ttir {
            return self.on_ttir(command, &texts);
        }
        let Flags { grid, args, init, aliases, .. } = &self.flags;
        let is_plain = grid.is_empty() && args.0.is_empty() && init.0.is_empty() && aliases.is_empty();
        ensure!(is_plain, "`Grid`, `Args`, `Init` and `Aliases` suit only Triton's IR");
        #[cfg(feature = "c")]
        if self.flags.input == flags::Language::C {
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
}
