//! Writes programs and schedules in isl's terms.
//!
//! The keys `(i, 0)` and `(i, 1, j)` are the map `{ S[i] -> [i, 0, 0]; T[i, j] -> [i, 1, j] }`, or a band for `i` above a
//! sequence of `S` and `T`. A term that chooses between two others is written as two pieces.

use super::IslProgram;
use crate::advise::Keys;
use crate::model::{AffineSchedule, Candidate, Error, IslNames, Program, padded, resolve};
use omega::{Formula, Int, Op, Term, Tuple};
use std::collections::BTreeMap;

const MAX_BRANCHES: usize = 1 << 14;

impl IslProgram {
    /// Any program without products, in isl's terms. A name that isl would not read gets `_` for each odd character.
    ///
    /// ```
    /// use legality::{Program, isl::IslProgram};
    ///
    /// let program = Program::builder(["n"]).statement("S", ["i"]).domain("i < n").order(["i"]).writes("A[2i]").build()?;
    /// assert_eq!(IslProgram::of(&program)?.writes, "[n] -> { S[i] -> A[2i] }");
    /// # Ok::<(), legality::Error>(())
    /// ```
    pub fn of(program: &Program) -> Result<IslProgram, Error> {
        program.validate()?;
        let writer = Writer::exact(program);
        let context = (*program.assumption() != true.into()).then(|| writer.context(program.assumption()));
        let (reads, writes) = (writer.accesses(false)?, writer.accesses(true)?);
        let original = writer.map(&in_list_order(program, &AffineSchedule::original(program)))?;
        Ok(IslProgram { domain: writer.domain()?, original, reads, writes, context: context.transpose()? })
    }

    /// A schedule for [`IslProgram::of`] that program. It is a map, or with parallel loops a tree that calls them coincident.
    pub fn schedule_of(program: &Program, schedule: &impl Candidate) -> Result<String, Error> {
        program.validate()?;
        let (writer, schedule) = (Writer::exact(program), resolve(schedule, program)?);
        if schedule.time.is_some() {
            return Err(Error::invalid("Schedule", "it is in isl's terms already"));
        }
        let keys = in_list_order(program, &schedule);
        if schedule.parallel.iter().all(Vec::is_empty) { writer.map(&keys) } else { writer.tree(&keys, &true.into()) }
    }
}

/// The keys, and the statements' places if there are two that no constants tell apart.
fn in_list_order(program: &Program, schedule: &AffineSchedule) -> Keys {
    let (count, depth) = (program.whole_statements().count(), schedule.depth());
    let constant = |at: usize, position: usize| padded(schedule.key(at), position).as_constant();
    let differ = |a, b| (0..depth).any(|at| constant(a, at).zip(constant(b, at)).is_some_and(|(a, b)| a != b));
    let may_tie = (0..count).any(|a| (0..a).any(|b| !differ(a, b)));
    let key = |at: usize| {
        (0..depth)
            .map(|position| padded(schedule.key(at), position).clone())
            .chain(may_tie.then(|| at.into()))
            .collect()
    };
    Keys::new(&Vec::from_iter((0..count).map(key)), &schedule.parallel)
}

/// Some instances of a statement, and terms that make no choice there.
struct Branch {
    statement: usize,
    guard: Formula,
    terms: Vec<Term>,
}

fn branches(statement: usize, guard: Formula, terms: Vec<Term>) -> Result<Vec<Branch>, Error> {
    let (mut done, mut pending) = (Vec::new(), vec![Branch { statement, guard, terms }]);
    while let Some(branch) = pending.pop() {
        Error::at_most(MAX_BRANCHES, "pieces in one map", done.len() + pending.len())?;
        let mut ops = branch.terms.iter().flat_map(Term::ops);
        let Some(condition) = ops.find_map(|(op, _)| if let Op::Select(it, ..) = &**op { Some(it) } else { None })
        else {
            done.push(branch);
            continue;
        };
        for holds in [false, true] {
            let choose = |term: &Term| {
                term.ops().iter().fold(term.clone(), |term, (op, factor)| match &**op {
                    Op::Select(own, then, otherwise) if own == condition => {
                        term + (if holds { then } else { otherwise } - Term::select(own.clone(), then, otherwise))
                            * factor
                    }
                    _ => term,
                })
            };
            let guard = branch.guard.clone().and(if holds { condition.clone() } else { !condition.clone() });
            pending.push(Branch { statement, guard, terms: branch.terms.iter().map(choose).collect() });
        }
    }
    Ok(done)
}

pub(super) struct Writer<'a> {
    program: &'a Program,
    names: IslNames,
    /// Whether a parallel position that a tree cannot express is an error. Otherwise it runs in order.
    is_exact: bool,
}

impl<'a> Writer<'a> {
    fn exact(program: &'a Program) -> Writer<'a> {
        Writer { program, names: IslNames::of(program), is_exact: true }
    }

    /// A writer of schedules for the program itself, whose statements and parameters keep their names.
    pub fn with_own_names(program: &'a Program) -> Writer<'a> {
        let mut names = IslNames::of(program);
        names.params = program.params().to_vec();
        names.statements = program.statements().iter().map(|it| it.name().into()).collect();
        Writer { program, names, is_exact: false }
    }

    fn union(&self, pieces: impl IntoIterator<Item = Result<String, Error>>) -> Result<String, Error> {
        let pieces = pieces.into_iter().collect::<Result<Vec<_>, _>>()?;
        Ok(if pieces.is_empty() { "{ }".into() } else { format!("{{ {} }}", pieces.join("; ")) })
    }

    fn with_params(&self, text: String) -> String {
        if self.names.params.is_empty() { text } else { format!("[{}] -> {text}", self.names.params.join(", ")) }
    }

    /// `S[i] -> target[terms] : guard`. The counters that only a part has are declared by its element.
    fn piece(&self, statement: usize, target: Option<(&Tuple, &[Term])>, guard: &Formula) -> Result<String, Error> {
        let (whole, names) =
            (self.program.whole(statement), [&self.names.params[..], &self.names.counters[statement]].concat());
        let mut text = format!("{}[{}]", self.names.statements[whole], self.names.counters[whole].join(", "));
        if guard.has_product() || target.is_some_and(|(_, terms)| terms.iter().any(Term::has_product)) {
            let place = format!("statement `{}`", self.program.statements()[whole].name());
            return Err(Error::invalid(place, "isl's notation has no products of variables"));
        }
        if let Some((tuple, terms)) = target {
            let terms = Vec::from_iter(terms.iter().map(|term| term.named(&names).to_string()));
            text += &format!(" -> {}", tuple.with(&terms));
        }
        Ok(if *guard == true.into() { text } else { format!("{text} : {}", guard.named(&names)) })
    }

    fn context(&self, condition: &Formula) -> Result<String, Error> {
        if condition.has_product() {
            return Err(Error::invalid("Assume", "isl's notation has no products of variables"));
        }
        Ok(self.with_params(format!("{{ : {} }}", condition.named(&self.names.params))))
    }

    fn domain(&self) -> Result<String, Error> {
        let pieces = self.program.whole_statements().map(|(at, statement)| self.piece(at, None, statement.domain()));
        self.union(pieces).map(|text| self.with_params(text))
    }

    fn accesses(&self, writes: bool) -> Result<String, Error> {
        let mut pieces = Vec::new();
        for (at, statement) in self.program.statements().iter().enumerate() {
            let guard = if statement.whole.is_some() { statement.domain().clone() } else { true.into() };
            for reference in statement.references().iter().filter(|reference| reference.is_write() == writes) {
                let array = &self.names.array(reference);
                let branches = branches(at, guard.clone(), reference.subscripts().to_vec())?;
                pieces.extend(branches.iter().map(|it| self.piece(at, Some((array, &it.terms)), &it.guard)));
            }
        }
        self.union(pieces).map(|text| self.with_params(text))
    }

    fn branches(&self, keys: &Keys) -> Result<Vec<Branch>, Error> {
        let each = keys.terms().into_iter().enumerate().map(|(at, terms)| branches(at, true.into(), terms));
        Ok(each.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    pub fn map(&self, keys: &Keys) -> Result<String, Error> {
        let branches = self.branches(keys)?;
        let pieces = branches
            .iter()
            .map(|it| self.piece(it.statement, Some((&Tuple::new("", it.terms.len()), &it.terms)), &it.guard));
        self.union(pieces).map(|text| self.with_params(text))
    }

    /// A tree in flow style, which fits on a line.
    pub fn tree(&self, keys: &Keys, context: &Formula) -> Result<String, Error> {
        let mut child = self.child(keys, &Vec::from_iter(&self.branches(keys)?), 0)?;
        if *context != true.into() {
            child =
                format!(", child: {{ context: \"{}\"{child} }}", self.context(context)?.replacen("{ :", "{ [] :", 1));
        }
        Ok(format!("{{ domain: \"{}\"{child} }}", self.domain()?))
    }

    /// The subtree for the positions from `start` on. A parallel loop starts a band, since only there does `coincident` mean it.
    fn child(&self, keys: &Keys, branches: &[&Branch], start: usize) -> Result<String, Error> {
        if start == keys.depth() || branches.is_empty() {
            return Ok(String::new());
        }
        let is_constant = |position: usize| branches.iter().all(|it| it.terms[position].as_constant().is_some());
        let marks = |position: usize| branches.iter().filter(|it| keys.is_parallel(it.statement, position)).count();
        let is_parallel = marks(start) == branches.len();
        let mut marked = branches.iter().filter(|it| keys.is_parallel(it.statement, start)).map(|it| &it.terms[start]);
        let matters =
            marked.next().is_some_and(|first| first.as_constant().is_none() || marked.any(|term| term != first));
        if self.is_exact && matters && !is_parallel {
            let cause = "a tree cannot say that a position is parallel for only some of the statements that share it";
            return Err(Error::invalid("Schedule", cause));
        }
        if is_constant(start) {
            let mut groups = BTreeMap::<&Int, Vec<&Branch>>::new();
            branches.iter().for_each(|it| groups.entry(it.terms[start].constant()).or_default().push(it));
            if groups.len() == 1 {
                return self.child(keys, branches, start + 1);
            }
            let filter = |group: &Vec<&Branch>| {
                let set =
                    self.with_params(self.union(group.iter().map(|it| self.piece(it.statement, None, &it.guard)))?);
                Ok(format!("{{ filter: \"{set}\"{} }}", self.child(keys, group, start + 1)?))
            };
            let filters = groups.values().map(filter).collect::<Result<Vec<_>, Error>>()?.join(", ");
            return Ok(format!(", child: {{ {}: [ {filters} ] }}", if is_parallel { "set" } else { "sequence" }));
        }
        let end = (start + 1..keys.depth()).find(|at| is_constant(*at) || marks(*at) > 0).unwrap_or(keys.depth());
        let member = |at: usize| {
            self.union(
                branches
                    .iter()
                    .map(|it| self.piece(it.statement, Some((&Tuple::new("", 1), &it.terms[at..=at])), &it.guard)),
            )
        };
        let members =
            self.with_params(format!("[{}]", (start..end).map(member).collect::<Result<Vec<_>, _>>()?.join(", ")));
        let flags =
            if is_parallel { format!(", coincident: [ 1{} ]", ", 0".repeat(end - start - 1)) } else { String::new() };
        Ok(format!(", child: {{ schedule: \"{members}\"{flags}{} }}", self.child(keys, branches, end)?))
    }
}
