//! The ways in which a schedule could be illegal. It is legal exactly when all of them are empty.
//!
//! `A[i] = A[i - 1]` under the key `(floor(i / 4), i mod 4)` has three conflicting pairs of references,
//! one level at which two iterations can first differ, and three breaches: the tiles are reversed; the
//! tiles are equal and the remainders reversed; or both are equal. That makes nine disjuncts.

use crate::lower::Lowering;
use crate::order::{first_differences, resolve};
use crate::{AffineSchedule, Breach, Candidate, Error, Prepared, Program, Site};
use omega::{Formula, System};
use std::{cmp::Ordering, fmt};

/// A set of pairs of instances that touch one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Disjunct {
    /// The reference of the instance that the program runs first.
    pub src: Site,
    /// The reference of the other.
    pub dst: Site,
    /// The position at which their original keys first differ.
    pub level: usize,
    /// What the schedule does to them. `None` takes in all pairs, whatever it does.
    pub breach: Option<Breach>,
}

impl fmt::Display for Disjunct {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Disjunct { src, dst, level, breach } = self;
        write!(
            f,
            "access {}.{} before {}.{} at level {level}",
            src.statement, src.reference, dst.statement, dst.reference
        )?;
        match breach {
            Some(Breach::Reversed(position)) => write!(f, ", reversed at position {position}"),
            Some(Breach::Parallel(position)) => write!(f, ", parallel at position {position}"),
            Some(Breach::Tied) => write!(f, ", with equal keys"),
            None => Ok(()),
        }
    }
}

impl Disjunct {
    /// Every pair of conflicting references, at every level that constants do not rule out.
    pub(crate) fn dependences(program: &Program) -> impl Iterator<Item = Disjunct> {
        let depth = program.depth();
        program.conflicts().flat_map(move |(src, dst)| {
            let [x, y] = [src, dst].map(|site| (site.statement, &program.statements()[site.statement].order[..]));
            let levels = first_differences(x, y, depth).filter(|(_, order)| order.is_none_or(Ordering::is_lt));
            levels.map(move |(level, _)| Disjunct { src, dst, level, breach: None })
        })
    }

    /// The parts of this dependence that the schedule would break.
    pub(crate) fn breaches(self, schedule: &AffineSchedule) -> impl Iterator<Item = Disjunct> {
        let (src, dst) = (self.src.statement, self.dst.statement);
        let positions = first_differences((src, schedule.key(src)), (dst, schedule.key(dst)), schedule.depth());
        let breaches = positions.flat_map(move |(position, order)| {
            let may = |wanted: Ordering| order.is_none_or(|order| order == wanted);
            [
                may(Ordering::Greater).then_some(Breach::Reversed(position)),
                (may(Ordering::Less) && schedule.is_parallel(src, dst, position)).then_some(Breach::Parallel(position)),
                (order == Some(Ordering::Equal)).then_some(Breach::Tied),
            ]
        });
        breaches.flatten().map(move |breach| Disjunct { breach: Some(breach), ..self })
    }

    pub(crate) fn lower(&self, program: &Program, schedule: &AffineSchedule, lowering: &mut Lowering) {
        lowering.dependence(program, [self.src, self.dst], self.level);
        if let Some(breach) = self.breach {
            let keys = [self.src, self.dst].map(|site| schedule.key(site.statement));
            let (Breach::Reversed(position) | Breach::Parallel(position)) = breach else {
                return lowering.agree(keys, 0..schedule.depth());
            };
            lowering.agree(keys, 0..position);
            lowering.breach(schedule, keys, breach);
        }
    }
}

impl Prepared {
    /// Every way in which the schedule could be illegal, each with the system whose points are its
    /// witnesses. The variables are the parameters, the source's counters, the target's (with a `'`),
    /// and one for each quotient, `min` or `max`.
    ///
    /// ```
    /// use legality::{Access, Nest, Schedule, omega::Outcome};
    ///
    /// let nest = Nest::new([1..=100]).access(Access::write("A").index([1], 0)).access(Access::read("A").index([1], -1));
    /// let (prepared, schedule) = (nest.program()?.prepare()?, Schedule::tiled([4]));
    /// let answers: Vec<_> = prepared.disjuncts(&schedule)?.map(|(_, system)| system.solve()).collect();
    /// assert_eq!(answers, vec![Outcome::Unsat; 9]);
    /// # Ok::<(), legality::Error>(())
    /// ```
    pub fn disjuncts(&self, schedule: &impl Candidate) -> Result<impl Iterator<Item = (Disjunct, System)>, Error> {
        let (program, schedule) = (&self.program, resolve(schedule, &self.program)?);
        let mut lowering = Lowering::default();
        let listed = schedule.clone();
        let disjuncts = Disjunct::dependences(program).flat_map(move |it| it.breaches(&listed).collect::<Vec<_>>());
        Ok(disjuncts.map(move |disjunct| {
            disjunct.lower(program, &schedule, &mut lowering);
            (disjunct, named(program, disjunct, lowering.whole().formula(), lowering.system.var_count()))
        }))
    }
}

fn named(program: &Program, disjunct: Disjunct, formula: Formula, vars: usize) -> System {
    let mut system = System::new();
    let targets = program.statements()[disjunct.dst.statement].iters.iter().map(|name| format!("{name}'"));
    let names = program.names(disjunct.src.statement).into_iter().map(String::from).chain(targets);
    for mut name in names.chain((0..).map(|k| format!("q{k}"))).take(vars) {
        while system.names().contains(&name) {
            name.push('\'');
        }
        system.var(name);
    }
    system.require(formula);
    system
}
