//! `race` on Triton's IR.
//!
//! ```
//! use formats::race::triton::Setup;
//! use formats::triton::{self, Ir};
//!
//! let text = "tt.func public @k(%out: !tt.ptr<i32>, %n: i32) {
//!   tt.store %out, %n : !tt.ptr<i32>
//!   tt.return
//! }";
//! let report = triton::race(Ir::new("k.ttir".as_ref(), text), &Setup::default().grid([2]), &mut formats::Worker::default())?;
//! assert!(report.text().contains("two programs race on `out`"));
//! # Ok::<(), formats::Error>(())
//! ```

mod diagnostic;
mod launch;
mod sarif;
mod sources;

pub use sarif::Sarif;

use crate::error::{Error, refusing};
use crate::json::Name;
use crate::options::{Format, Options};
use crate::report::{Report, Status};
use crate::result::races::RacesFile;
use crate::stats::{Stats, timed};
use crate::worker::Worker;
use anyhow::{Result, anyhow};
use race::Verdict;
use race::triton::{Kernel, Reading, Setup};
use sources::Sources;
use std::path::Path;

/// The text of a `.ttir` file.
#[derive(Clone, Copy, Debug)]
pub struct Ir<'a> {
    path: &'a Path,
    text: &'a str,
}

impl<'a> Ir<'a> {
    /// Text that stands for the file at `path`, beside which the kernel's source is also looked for.
    pub fn new(path: &'a Path, text: &'a str) -> Ir<'a> {
        Ir { path, text }
    }
}

/// A launch with its verdict, not yet written.
struct Checked<'a> {
    reading: Reading,
    found: race::Report,
    stats: Option<Stats>,
    sources: Sources<'a>,
}

/// Whether two accesses of a launch of the kernel can race.
pub fn race(ir: Ir, setup: &Setup, worker: &mut Worker) -> Result<Report, Error> {
    refusing(|| {
        let (mut checked, options) = (Checked::new(ir, setup, worker)?, &worker.options);
        let mut report = Report::of(checked.status());
        if options.format != Some(Format::Json) {
            report.text = checked.diagnostics(options);
            return Ok(report);
        }
        if options.diagnostics {
            report.notes = checked.diagnostics(options);
        }
        report.json(&checked.file(options)).map(|()| report)
    })
}

/// The launch, as the JSON that [`race`](fn@crate::race) reads. It does not say whether an offset wraps.
pub fn launch(ir: Ir, setup: &Setup, worker: &mut Worker) -> Result<Report, Error> {
    refusing(|| {
        let (reading, mut report) = (Kernel::parse(ir.text)?.launch(setup, &mut worker.solver)?, Report::default());
        let launch = reading.launch().map_err(|doubt| anyhow!("it has no launch: {doubt}"))?;
        if let Some(wrap) = reading.obstacles().next() {
            anyhow::bail!("it has no launch, whose arithmetic would be exact: {wrap}");
        }
        if let Some(wrap) = reading.condition() {
            report.note(format_args!("note: the launch's arithmetic is exact, but at {wrap}"));
        }
        report.json(&launch::file(&reading, launch)).map(|()| report)
    })
}

impl<'a> Checked<'a> {
    fn new(ir: Ir<'a>, setup: &Setup, Worker { options, solver, .. }: &mut Worker) -> Result<Checked<'a>> {
        let (done, stats) = timed(options, solver, |solver| {
            solver.question(|solver| {
                let reading = Kernel::parse(ir.text)?.launch(setup, solver)?;
                anyhow::Ok((reading.check(solver), reading))
            })
        });
        done.map(|(found, reading)| Checked { reading, found, stats, sources: Sources::new(ir) })
    }

    fn status(&self) -> Status {
        match self.found.verdict {
            Verdict::RaceFree => Status::Fine,
            Verdict::Races => Status::Failed,
            Verdict::Unknown(_) => Status::Undecided,
        }
    }

    fn notes(&self) -> impl Iterator<Item = String> {
        self.reading
            .condition()
            .map(|wrap| format!("at {wrap}"))
            .into_iter()
            .chain(self.reading.notes().iter().cloned())
    }

    fn file(&mut self, options: &Options) -> RacesFile {
        let mut file = RacesFile::of(&self.found, options);
        for (entry, race) in file.races.iter_mut().flatten().zip(&self.found.races) {
            let [first, second] =
                self.reading.story(race).sites.map(|site| (Some(self.sources.name(&site)), Some(site.line)));
            ((entry.first_file, entry.first_line), (entry.second_file, entry.second_line)) = (first, second);
        }
        let (obstacles, notes) = (self.reading.obstacles().map(ToString::to_string).collect(), self.notes().collect());
        RacesFile { name: Name::new(self.reading.name()).ok(), obstacles, notes, stats: self.stats, ..file }
    }
}
