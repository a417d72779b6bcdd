//! A program from its domain, its accesses and its original schedule.
//!
//! `S[i] -> A[i + 1]` is a reference of `S`. An access that only some instances make, or that touches many elements, as
//! `S[i] -> A[e] : 0 <= e < i` does, becomes a *part* of `S`: a statement with the counters `i, e` that runs when `S[i]` does.

use super::function::{self, has_point, within};
use super::reader::{Fault, Part, Reader, instance, parse, parts, reading, when};
use super::times::Times;
use crate::certify::Verdict;
use crate::model::{Error, MAX_LOOPS, Program, Reference, Statement, moved_from};
use omega::{Formula, Relation, Solver, Term, Tuple, Var};

/// A program as five texts in isl's notation. See the [module](super).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub struct IslProgram {
    /// The instances of the statements, as a union set.
    pub domain: String,
    /// The order in which the program runs them, as a union map or a schedule tree.
    pub original: String,
    /// The elements that each instance reads, before it writes any.
    pub reads: String,
    /// The elements that each instance writes.
    pub writes: String,
    /// A condition on the parameters, such as `[n] -> { : n > 0 }`.
    pub context: Option<String>,
}

impl IslProgram {
    /// A program that touches nothing yet.
    pub fn new(domain: impl Into<String>, original: impl Into<String>) -> IslProgram {
        let (reads, writes) = ("{ }".into(), "{ }".into());
        IslProgram { domain: domain.into(), original: original.into(), reads, writes, context: None }
    }

    /// Sets the reads.
    pub fn reads(self, map: impl Into<String>) -> IslProgram {
        IslProgram { reads: map.into(), ..self }
    }

    /// Sets the writes.
    pub fn writes(self, map: impl Into<String>) -> IslProgram {
        IslProgram { writes: map.into(), ..self }
    }

    /// Sets the context.
    pub fn context(self, set: impl Into<String>) -> IslProgram {
        IslProgram { context: Some(set.into()), ..self }
    }

    /// The program that the texts describe. The original schedule must order each two instances that depend on each other.
    pub fn to_program(&self) -> Result<Program, Error> {
        self.to_program_with(&mut Solver::default())
    }

    /// As [`IslProgram::to_program`], under a solver's time limit and cancel flag. Those give [`Error::Stopped`].
    pub fn to_program_with(&self, solver: &mut Solver) -> Result<Program, Error> {
        reading("Isl", solver, |solver| {
            let context = self.context.as_deref().unwrap_or("{ : }");
            let (domain, context) =
                (parse("Isl.Domain", &self.domain, solver)?, parse("Isl.Context", context, solver)?);
            let (writes, reads) =
                (parse("Isl.Writes", &self.writes, solver)?, parse("Isl.Reads", &self.reads, solver)?);
            let mut params = Vec::<String>::new();
            // A tree's parameters are those of its domain.
            let original = match parse("Isl.Original", &self.original, solver) {
                Err(Error::Notation { .. }) => Relation::default(),
                original => original?,
            };
            for name in [&domain, &context, &writes, &reads, &original].into_iter().flat_map(Relation::params) {
                params.extend((!params.iter().any(|known| known == name)).then(|| name.into()));
                Error::at_most(crate::model::MAX_PARAMS, "parameters", params.len())?;
            }
            let bare = instances(params, &domain, &context, solver)?;
            let times = Times::read(&self.original, &mut Reader::new(&bare, "Isl.Original", solver))?;
            let assumption = bare.assumption().clone().and(times.context.clone());
            let mut statements = bare.statements().to_vec();
            order(&mut statements, &times, bare.params().len(), solver)?;
            for (place, map, is_write) in [("Isl.Writes", &writes, true), ("Isl.Reads", &reads, false)] {
                let mut reader = Reader::new(&bare, place, solver);
                for part in parts(place, map, bare.params(), false)? {
                    add_access(&mut statements, &part, is_write, &mut reader)?;
                }
            }
            let program = with_parts_in_order(Program::of(bare.params().to_vec(), assumption, statements));
            require_order(&program, &Times { context: true.into(), ..times }, solver).map(|()| program)
        })
    }
}

/// The statements, with no order and no access.
fn instances(
    params: Vec<String>,
    domain: &Relation,
    context: &Relation,
    solver: &mut Solver,
) -> Result<Program, Fault> {
    let mut options = Vec::new();
    for part in parts("Isl.Context", context, &params, false)? {
        if !part.names.is_empty() || part.tuples.len() > 1 || part.tuples.iter().any(|it| !it.name().is_empty()) {
            return Err(
                Error::invalid("Isl.Context", "expected a set of parameters, as in `[n] -> { : n > 0 }`").into()
            );
        }
        options.push(part.condition);
    }
    let assumption = within(Formula::any(options), &true.into(), solver)?;
    let mut statements = Vec::new();
    for Part { tuples, names, condition } in parts("Isl.Domain", domain, &params, false)? {
        let ([tuple], true) = (tuples, tuples.iter().all(|tuple| tuple.inner().is_empty())) else {
            return Err(Error::invalid("Isl.Domain", "expected a set of flat tuples, as in `{ S[i, j] : … }`").into());
        };
        Error::at_most(MAX_LOOPS, "loops around a statement", names.len())?;
        let mut statement = Statement::new(tuple.name().into(), distinct(&params, names));
        statement.domain = if condition.has_quantifier() { solver.gist(&condition, &true.into())? } else { condition };
        statements.push(statement);
    }
    let program = Program::of(params, assumption, statements);
    program.validate()?;
    Ok(program)
}

/// The names, each with primes while it is taken.
fn distinct(taken: &[String], names: &[String]) -> Vec<String> {
    let mut chosen = Vec::new();
    for name in names {
        let mut name = name.clone();
        while taken.contains(&name) || chosen.contains(&name) {
            name.push('\'');
        }
        chosen.push(name);
    }
    chosen
}

/// Gives each statement its time as its order. Where two of its instances have one time, its counters follow.
fn order(statements: &mut [Statement], times: &Times, params: usize, solver: &mut Solver) -> Result<(), Fault> {
    for (statement, time) in statements.iter_mut().zip(&times.keys) {
        let counters = Vec::from_iter((params..params + statement.iters.len()).map(Var::at));
        statement.order = time.clone();
        if counters.iter().all(|counter| time.contains(&counter.into())) {
            continue;
        }
        let other = moved_from(params, counters.len());
        let tie = time.iter().map(|term| term.equals(term.substitute(other)));
        let differ = Formula::any(counters.iter().map(|counter| counter.less_than(other(*counter))));
        let both = [statement.domain.clone(), statement.domain.substitute(other), differ];
        if has_point(&Formula::all(tie.chain(both)), solver)? {
            statement.order.resize(times.depth(), Term::ZERO);
            statement.order.extend(counters.iter().map(Term::from));
        }
    }
    Ok(())
}

fn add_access(statements: &mut Vec<Statement>, part: &Part, is_write: bool, reader: &mut Reader) -> Result<(), Fault> {
    let [from, to] = part.tuples else { return Err(reader.error("expected a map from instances to elements")) };
    // pet tags an access as `[S[i] -> ref[]] -> A[i]`.
    let from = match from.inner() {
        [statement, tag] if tag.dimensions() == 0 => statement,
        _ => from,
    };
    let whole = reader.statement(from).ok_or_else(|| reader.error(format!("the domain has no statement `{from}`")))?;
    let (program, inputs) = (reader.program, reader.inputs(whole));
    let (owner, outputs) = (&program.statements()[whole], inputs..inputs + to.dimensions());
    let region = program.assumption().clone().and(owner.domain.clone());
    let pieces = function::pieces(&part.condition, outputs.clone(), &region, reader.solver)?;
    let hidden = distinct(&[program.params(), owner.iters()].concat(), &part.names[from.dimensions()..]);
    let solved = pieces.solved.into_iter().map(|piece| (piece.guard, piece.values, &[][..]));
    let element = || outputs.clone().map(|at| Var::at(at).into()).collect();
    for (guard, subscripts, hidden) in solved.chain(pieces.open.into_iter().map(|it| (it, element(), &hidden[..]))) {
        let mut reference = Reference::new(array(to), subscripts, is_write);
        reference.member = (!to.inner().is_empty()).then(|| to.clone().into());
        if guard == true.into() && hidden.is_empty() {
            statements[whole].references.push(reference);
            continue;
        }
        let mut statement =
            Statement::new(format!("{}#{}", owner.name, statements.len()), [owner.iters(), hidden].concat());
        Error::at_most(MAX_LOOPS, "loops around a statement", statement.iters.len())?;
        let names = [program.params(), statement.iters()].concat();
        let element: String = reference.subscripts.iter().map(|term| format!("[{}]", term.named(&names))).collect();
        let text = match guard {
            Formula::Const(true) => format!("{}{element}", reference.array),
            _ => format!("{}{element} where {}", reference.array, guard.named(&names)),
        };
        statement.references.push(reference.written_as(text));
        (statement.domain, statement.whole) = (owner.domain.clone().and(guard), Some(whole));
        statements.push(statement);
    }
    Ok(())
}

/// The members of a struct are nested tuples, and their shapes tell them apart.
fn array(tuple: &Tuple) -> String {
    if tuple.inner().is_empty() { tuple.name().into() } else { tuple.to_string() }
}

/// Within an instance, the parts that read come first, and those that write come last.
fn with_parts_in_order(program: Program) -> Program {
    let (mut statements, depth, params) = (program.statements().to_vec(), program.depth(), program.params().len());
    for (at, part) in statements.iter_mut().enumerate().filter(|(_, it)| it.whole.is_some()) {
        let whole = &program.statements()[program.whole(at)];
        part.order = whole.order.clone();
        part.order.resize(depth, Term::ZERO);
        part.order.push(program.turn_of_part(at).into());
        part.order.extend((whole.iters.len()..part.iters.len()).map(|counter| Term::from(Var::at(params + counter))));
    }
    Program::of(program.params().to_vec(), program.assumption().clone(), statements)
}

/// The statements' places and counters settle what the times leave open. That is right only if no dependence cares.
fn require_order(program: &Program, times: &Times, solver: &mut Solver) -> Result<(), Fault> {
    let prepared = program.prepare_with(solver)?;
    let witness = match prepared.checker_with(solver).check(&times.schedule(program))? {
        Verdict::Legal => return Ok(()),
        Verdict::Illegal(witness) => witness,
        Verdict::Unknown(stop) => return Err(stop.into()),
    };
    let [src, dst] = witness.instances().map(|(name, counters)| instance(name, counters));
    let (array, sizes) = (witness.array(), when(program, &witness.params));
    let cause =
        format!("it leaves {src} and {dst}{sizes} unordered, though one writes what the other touches in `{array}`");
    Err(Error::invalid("Isl.Original", cause).into())
}
