//! A schedule in isl's terms, and its repair in the same terms.

use super::reader::{Reader, reading};
use super::times::Times;
use super::write::Writer;
use super::yaml;
use crate::advise::{Keys, Remedy, mend};
use crate::check::{Checker, Legality};
use crate::model::{AffineSchedule, Candidate, Error, Program, Statement};
use omega::{Formula, Solver, Stop, Term};
use std::borrow::{BorrowMut, Cow};
use std::fmt;

/// A union map or a schedule tree. Instances with equal times, and those under different children of a `set`, may run in
/// any order. It prints as the text that it was read from.
#[derive(Clone, Debug)]
pub struct IslSchedule {
    text: String,
    pub(super) program: Program,
    pub(super) times: Times,
    keys: AffineSchedule,
}

impl IslSchedule {
    /// Reads a schedule for any program: a statement is the tuple with its name and its number of counters. It must run each
    /// instance exactly once.
    pub fn parse(text: &str, program: &Program) -> Result<IslSchedule, Error> {
        IslSchedule::parse_with(text, program, &mut Solver::default())
    }

    /// As [`IslSchedule::parse`], under a solver's time limit and cancel flag. Those give [`Error::Stopped`].
    pub fn parse_with(text: &str, program: &Program, solver: &mut Solver) -> Result<IslSchedule, Error> {
        program.validate().and_then(|()| IslSchedule::read(text, program, solver))
    }

    fn read(text: &str, program: &Program, solver: &mut Solver) -> Result<IslSchedule, Error> {
        let read = |solver: &mut Solver| Times::read(text, &mut Reader::new(program, "Schedule", solver));
        let times = reading("Schedule", solver, read)?;
        Ok(IslSchedule { text: text.into(), program: program.clone(), keys: times.schedule(program), times })
    }

    /// The keys that give these times to the [whole](Program::whole) statements, in their order. Unlike equal keys,
    /// equal times leave two statements unordered.
    pub fn keys_of_times(
        program: &Program,
        times: Vec<Vec<Term>>,
        parallel: &[usize],
    ) -> Result<AffineSchedule, Error> {
        let (times, wholes) =
            (Times { keys: times, unordered: parallel.into(), ..Times::default() }, program.whole_statements());
        if times.keys.len() != wholes.count() {
            return Err(Error::invalid("Schedule", "each statement needs one time"));
        }
        if let Some(position) = parallel.iter().find(|position| **position >= times.depth()) {
            return Err(Error::invalid("Schedule.Parallel", format!("the times have no position {position}")));
        }
        Ok(times.schedule(program))
    }

    /// The same times as a map, or as a tree whose coincident members are the parallel positions.
    pub fn of_times(program: &Program, mut times: Vec<Vec<Term>>, parallel: &[usize]) -> Result<IslSchedule, Error> {
        IslSchedule::keys_of_times(program, times.clone(), parallel)?;
        let depth = times.iter().map(Vec::len).max().unwrap_or(0);
        times.iter_mut().for_each(|time| time.resize(depth, Term::ZERO));
        let (keys, writer) = (Keys::new(&times, &vec![parallel.into(); times.len()]), Writer::with_own_names(program));
        IslSchedule::parse(
            &if parallel.is_empty() { writer.map(&keys) } else { writer.tree(&keys, &true.into()) }?,
            program,
        )
    }

    /// Whether it is a tree.
    pub fn is_tree(&self) -> bool {
        yaml::is_tree(&self.text)
    }

    /// What a tree's context assumes of the parameters. A verdict says nothing of other values.
    pub fn context(&self) -> &Formula {
        &self.times.context
    }

    /// Its times were checked only for the instances of its own program, which may since have gained assumptions.
    pub(super) fn require_program(&self, program: &Program) -> Result<(), Error> {
        let [own, other] = [&self.program, program].map(|it| match it.assumption() {
            Formula::And(parts) => &parts[..],
            Formula::Const(true) => &[],
            one => std::slice::from_ref(one),
        });
        let is_alike =
            |(a, b): (&Statement, &Statement)| (&a.domain, &a.order, a.whole) == (&b.domain, &b.order, b.whole);
        let is_narrower = own.iter().all(|part| other.contains(part)) || *program.assumption() == false.into();
        if is_narrower && self.program.statements().iter().zip(program.statements()).all(is_alike) {
            Ok(())
        } else {
            Err(Error::invalid("Schedule", "it was made for another program"))
        }
    }

    /// The times, with the coincident members as parallel loops if `is_kept`.
    fn request(&self, is_kept: bool) -> Keys {
        let mut parallel = vec![self.times.unordered.clone(); self.times.keys.len()];
        for band in self.times.bands.iter().filter(|_| is_kept) {
            for (position, _) in band.positions.clone().zip(&band.coincident).filter(|(_, flag)| **flag) {
                band.instances.iter().for_each(|(statement, _)| parallel[*statement].push(position));
            }
        }
        Keys::new(&self.times.keys, &parallel)
    }

    fn text_of(&self, keys: &Keys) -> Result<String, Error> {
        let writer = Writer::with_own_names(&self.program);
        if self.is_tree() { writer.tree(keys, &self.times.context) } else { writer.map(keys) }
    }

    fn with_keys(&self, keys: &Keys) -> AffineSchedule {
        let times = Times { keys: keys.terms(), context: self.times.context.clone(), ..Times::default() };
        let mut schedule = times.schedule(&self.program);
        let start = schedule.time.as_ref().map_or(0, |time| time.start);
        for (at, parallel) in schedule.parallel.iter_mut().enumerate() {
            parallel.extend(keys.parallel(self.program.whole(at)).map(|position| start + position));
        }
        schedule
    }
}

impl fmt::Display for IslSchedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Candidate for IslSchedule {
    fn keys(&self, program: &Program) -> Result<Cow<'_, AffineSchedule>, Error> {
        self.require_program(program).map(|()| Cow::Borrowed(&self.keys))
    }
}

impl<S: BorrowMut<Solver>> Checker<'_, S> {
    /// As [`IslSchedule::parse_with`], for this checker's program and solver.
    pub fn read_isl(&mut self, text: &str) -> Result<IslSchedule, Error> {
        let search = self.search();
        IslSchedule::read(text, &search.prepared.program, search.solver)
    }

    /// As [`Checker::mend`], for a map or a tree. A tree's coincident members are its parallel loops; if no repair keeps them,
    /// one without them will do. The new tree has no marks, and claims no band to be permutable.
    pub fn mend_isl(&mut self, schedule: &IslSchedule) -> Result<Remedy<IslSchedule>, Error> {
        schedule.require_program(&self.search().prepared.program)?;
        // Only keys that a tree can express will do.
        let complete = |keys: &Keys| {
            schedule
                .is_tree()
                .then(|| keys.require_whole_parallel_loops())
                .transpose()
                .map(|_| schedule.with_keys(keys))
        };
        let [mut request, plain] = [true, false].map(|is_kept| schedule.request(is_kept));
        if request.require_whole_parallel_loops().is_err() {
            request = plain.clone();
        }
        let has_loops = request != plain;
        let mut remedy = mend(self.search(), request, &complete)?;
        if has_loops && matches!(remedy, Remedy::GiveUp(_)) {
            remedy = mend(self.search(), plain, &complete)?;
        }
        let keys = match remedy {
            Remedy::Found(keys) => keys,
            Remedy::GiveUp(obstruction) => return Ok(Remedy::GiveUp(obstruction)),
            Remedy::Unknown(stop) => return Ok(Remedy::Unknown(stop)),
        };
        let repaired = match IslSchedule::read(&schedule.text_of(&keys)?, &schedule.program, self.search().solver) {
            Err(Error::Stopped(stop)) => return Ok(Remedy::Unknown(stop)),
            read => read?,
        };
        Ok(match self.legality(&repaired)? {
            Legality::Legal => Remedy::Found(repaired),
            Legality::Illegal => Remedy::Unknown(Stop::Unverified),
            Legality::Unknown(stop) => Remedy::Unknown(stop),
        })
    }
}
