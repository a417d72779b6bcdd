//! Reads isl's sets and maps as conditions on the statements of a program.
//!
//! For a program with the parameters `m, n`, the map `[n] -> { S[i] -> [n - i] }` is a condition on `m, n`, then the counter
//! of `S`, then one output. As a schedule it must give each instance of `S` exactly one value.

use super::function::{self, Piece, joined};
use crate::model::{Error, Program, moved_from};
use omega::{Explicit, Formula, IslSet, Relation, Solver, Stop, System, Term, Tuple, Var};
use rustc_hash::FxHashMap;

/// Reading has steps of its own. They are the same on every machine, since proofs name the rows that it leaves.
const READING_STEPS: u64 = 400_000_000;

/// Why reading ended.
pub(super) enum Fault {
    Input(Error),
    Stopped(Stop),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault::Input(error)
    }
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Fault {
        Fault::Stopped(stop)
    }
}

/// Runs a reader under one allowance of steps.
pub(super) fn reading<T>(
    place: &str,
    solver: &mut Solver,
    read: impl FnOnce(&mut Solver) -> Result<T, Fault>,
) -> Result<T, Error> {
    solver.aside(READING_STEPS, read).map_err(|fault| match fault {
        Fault::Input(error) => error,
        Fault::Stopped(stop @ (Stop::Time | Stop::Cancelled)) => Error::Stopped(stop),
        Fault::Stopped(stop) => Error::invalid(place, format!("its maps are too complex to read: {stop}")),
    })
}

pub(super) fn parse(place: &str, text: &str, solver: &mut Solver) -> Result<Relation, Error> {
    match IslSet::parse_with(text, IslSet::NEGATION_STEPS, solver) {
        Ok(set) => Ok(Relation::from(&set)),
        Err(omega::Error::Stopped(stop)) => Err(Error::Stopped(stop)),
        Err(error) => Err(Error::Notation { place: place.into(), error }),
    }
}

/// One space of a relation. The condition is on the program's parameters, and then the dimensions.
pub(super) struct Part<'a> {
    pub tuples: &'a [Tuple],
    pub names: &'a [String],
    pub condition: Formula,
}

/// The parts over these parameters. One that a part uses and the list lacks is an error, unless it may take any value.
pub(super) fn parts<'a>(
    place: &str,
    relation: &'a Relation,
    params: &[String],
    is_free: bool,
) -> Result<Vec<Part<'a>>, Error> {
    let own = Vec::from_iter(relation.params().map(|name| (name, params.iter().position(|other| other == name))));
    let renumber = |(tuples, names, condition): (&'a [Tuple], &'a [String], &Formula)| {
        let (end, mut unknown) = (params.len() + names.len(), None);
        let condition = condition.substitute(|var| match own.get(var.index()) {
            Some((_, Some(at))) => Var::at(*at).into(),
            Some((name, None)) => {
                unknown = Some(name);
                Var::at(end + var.index()).into()
            }
            None => Var::at(var.index() - own.len() + params.len()).into(),
        });
        match unknown {
            None => Ok(Part { tuples, names, condition }),
            Some(_) if is_free => {
                Ok(Part { tuples, names, condition: Formula::exists((end..end + own.len()).map(Var::at), condition) })
            }
            Some(name) => {
                Err(Error::invalid(place, format!("the program has no parameter `{name}`; list it in `Context`")))
            }
        }
    };
    relation.parts().map(renumber).collect()
}

/// What a set or a map says of a statement, in one space.
pub(super) struct Entry {
    /// A map's second tuple.
    pub outputs: Option<Tuple>,
    /// The outputs, if the text stated them. The condition then speaks only of the inputs.
    values: Option<Vec<Term>>,
    pub condition: Formula,
}

pub(super) type ByStatement = FxHashMap<usize, Vec<Entry>>;

pub(super) struct Reader<'a> {
    pub program: &'a Program,
    /// The part of the input, for errors.
    pub place: &'a str,
    pub solver: &'a mut Solver,
    /// By name and number of counters.
    statements: FxHashMap<(&'a str, usize), usize>,
}

impl<'a> Reader<'a> {
    pub fn new(program: &'a Program, place: &'a str, solver: &'a mut Solver) -> Reader<'a> {
        let statements = program.whole_statements().map(|(at, it)| ((it.name(), it.iters().len()), at));
        Reader { program, place, solver, statements: statements.collect() }
    }

    pub fn statement(&self, tuple: &Tuple) -> Option<usize> {
        self.statements.get(&(tuple.name(), tuple.dimensions())).copied().filter(|_| tuple.inner().is_empty())
    }

    pub fn error(&self, cause: impl Into<String>) -> Fault {
        Error::invalid(self.place, cause).into()
    }

    /// The number of parameters and counters of a statement.
    pub fn inputs(&self, statement: usize) -> usize {
        self.program.params().len() + self.program.statements()[statement].iters().len()
    }

    /// Reads a union set, or with two `tuples` a union map. As in isl, what it says of other statements has no effect.
    pub fn by_statement(&mut self, text: &str, tuples: usize) -> Result<ByStatement, Fault> {
        if let Some(found) = self.explicit(text, tuples) {
            return Ok(found);
        }
        let (relation, mut found) = (parse(self.place, text, self.solver)?, ByStatement::default());
        for part in parts(self.place, &relation, self.program.params(), false)? {
            if part.tuples.len() != tuples {
                return Err(
                    self.error(format!("expected a {}, found `{text}`", if tuples == 1 { "set" } else { "map" }))
                );
            }
            if let Some(statement) = self.statement(&part.tuples[0]) {
                let entry = Entry { outputs: part.tuples.get(1).cloned(), values: None, condition: part.condition };
                found.entry(statement).or_default().push(entry);
            }
        }
        Ok(found)
    }

    /// The same, if the text has one explicit piece for each statement that it names.
    pub fn explicit(&self, text: &str, tuples: usize) -> Option<ByStatement> {
        let mut found = ByStatement::default();
        for Explicit { name, inputs, outputs, condition } in Explicit::parse(text, self.program.params())? {
            let statement = self.statements.get(&(name, inputs)).filter(|_| outputs.is_some() == (tuples == 2))?;
            let (outputs, values) = outputs.map(|(name, values)| (Tuple::new(name, values.len()), values)).unzip();
            if found.insert(*statement, vec![Entry { outputs, values, condition }]).is_some() {
                return None;
            }
        }
        Some(found)
    }

    /// Fails if some instance of the statement meets the condition. The cause gets it as `S[3] when n = 4`.
    pub fn forbid(
        &mut self,
        statement: usize,
        condition: Formula,
        cause: impl Fn(String) -> String,
    ) -> Result<(), Fault> {
        if condition == false.into() {
            return Ok(());
        }
        let Some(model) = self.solver.solve(&System::from(&condition)).decided()? else { return Ok(()) };
        let values = Vec::from_iter((0..self.inputs(statement)).map(|at| model[Var::at(at)].clone()));
        let (params, counters) = values.split_at(self.program.params().len());
        Err(self.error(cause(
            instance(self.program.statements()[statement].name(), counters) + &when(self.program, params),
        )))
    }

    /// The one value that a map gives to each instance in the region.
    pub fn function(&mut self, statement: usize, map: &ByStatement, region: &Formula) -> Result<Vec<Term>, Fault> {
        let (inputs, mut solved) = (self.inputs(statement), Vec::<Piece>::new());
        let twice = |instance| format!("it runs {instance} more than once");
        if let Some([Entry { values: Some(values), condition, .. }]) = map.get(&statement).map(Vec::as_slice) {
            if *condition != true.into() {
                self.forbid(statement, region.clone().and(!condition.clone()), never)?;
            }
            return Ok(values.iter().cloned().map(function::as_tile).collect());
        }
        for Entry { outputs, condition, .. } in map.get(&statement).into_iter().flatten() {
            let len = outputs.as_ref().map_or(0, Tuple::dimensions);
            let pieces = function::pieces(condition, inputs..inputs + len, region, self.solver)?;
            if let Some(open) = pieces.open.first() {
                let differ = Formula::any((inputs..inputs + len).map(|at| Var::at(at).differs_from(Var::at(at + len))));
                let again = condition.substitute(moved_from(inputs, len));
                self.forbid(statement, Formula::all([region.clone(), condition.clone(), again, differ]), twice)?;
                let text = open.named(&self.program.names(statement)).to_string();
                return Err(self.error(format!("cannot solve `{text}` for the time; write the time as expressions")));
            }
            solved.extend(pieces.solved);
        }
        for (at, piece) in solved.iter().enumerate() {
            let differs = |other: &Piece| {
                let values = piece.values.iter().zip(&other.values).map(|(own, other)| own.differs_from(other));
                other.guard.clone().and(Formula::any(values))
            };
            let clash = Formula::any(solved[..at].iter().map(differs));
            self.forbid(statement, Formula::all([region.clone(), piece.guard.clone(), clash]), twice)?;
        }
        let is_run = Formula::any(solved.iter().map(|piece| piece.guard.clone()));
        self.forbid(statement, region.clone().and(!is_run), never)?;
        Ok(joined(&solved))
    }
}

pub(super) fn never(instance: String) -> String {
    format!("it never runs {instance}")
}

pub(super) fn instance(name: &str, counters: &[omega::Int]) -> String {
    let counters = Vec::from_iter(counters.iter().map(ToString::to_string));
    format!("{name}[{}]", counters.join(", "))
}

pub(super) fn when(program: &Program, params: &[omega::Int]) -> String {
    let values = Vec::from_iter(program.params().iter().zip(params).map(|(name, value)| format!("{name} = {value}")));
    if values.is_empty() { String::new() } else { format!(" (when {})", values.join(", ")) }
}
