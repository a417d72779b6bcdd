//! One question to the solver, about one access or two.
//!
//! The second access gets twins of the variables that differ between the two instances. The question is first put
//! with all that *may* be so: if that has no point, the answer is no. It is then put with only what is *sure*, and
//! with each variable held to values that a run can give it: a point of that is a witness.

use super::Judge;
use crate::c::flow::{Access, FrameId, FrameKind, Guard, Role, Scope, Table};
use omega::{Formula, Int, Stop, System, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};

/// A witness is first looked for with its sizes in these ranges, which read well.
const BOXES: [(i64, i64); 3] = [(1, 12), (-12, 24), (-2000, 2000)];

/// Where two instances part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Split {
    /// They share all that is outside this frame.
    pub from: FrameId,
    /// The team in which they are different threads.
    pub team: Option<FrameId>,
}

impl Split {
    /// Two accesses by one thread, in the same iteration of every loop around both.
    pub const NONE: Split = Split::at(FrameId::MAX);

    pub const fn at(from: FrameId) -> Split {
        Split { from, team: None }
    }

    pub fn copies(self, scope: Scope) -> bool {
        scope.frame >= Some(self.from) || scope.team >= Some(self.team.unwrap_or(self.from))
    }
}

/// What tells one question from another.
pub type Key = (Formula, [Guard; 2], Split);

#[derive(Clone)]
pub struct Query<'a> {
    /// The same access twice, with no split, asks about that access alone.
    pub accesses: [&'a Access; 2],
    pub split: Split,
    pub may: Formula,
    /// What a witness must satisfy besides, each with why the other points are in doubt.
    pub sure: Vec<(Formula, &'static str)>,
    /// The variables whose values must be free, beyond those of the conditions inside the root.
    pub strict: Vec<Var>,
    /// Why no point can be a witness.
    pub doubt: Option<String>,
    /// Whether a doubt has been recorded already, so that only a witness would add anything.
    pub needs_witness: bool,
}

impl<'a> Query<'a> {
    pub fn new(accesses: [&'a Access; 2], split: Split) -> Query<'a> {
        Query {
            accesses,
            split,
            may: true.into(),
            sure: Vec::new(),
            strict: Vec::new(),
            doubt: None,
            needs_witness: false,
        }
    }

    pub fn and(mut self, formula: Formula) -> Query<'a> {
        self.may = self.may.and(formula);
        self
    }

    /// As [`Query::and`], for a condition that may depend on data.
    pub fn and_strictly(mut self, formula: Formula) -> Query<'a> {
        self.strict.extend(formula.variables());
        self.and(formula)
    }

    pub fn surely(mut self, formula: Formula, why: &'static str) -> Query<'a> {
        self.sure.extend((formula != true.into()).then_some((formula, why)));
        self
    }

    /// If `is_so`, a point that is found is not made a witness.
    pub fn unwitnessed(self, is_so: bool) -> Query<'a> {
        self.doubting(is_so.then_some("no witness was sought"))
    }

    pub fn doubting(mut self, why: Option<impl Into<String>>) -> Query<'a> {
        self.doubt = self.doubt.or(why.map(Into::into));
        self
    }
}

/// Each but the first has the formula that was not refuted.
pub enum Answer<T> {
    No,
    Maybe(String, Formula),
    Yes(T, Formula),
}

impl<T> Answer<T> {
    pub fn is_no(&self) -> bool {
        matches!(self, Answer::No)
    }

    /// The answer with a doubt in place of its witness, if there is a reason for one.
    pub fn doubting(self, why: Option<&str>) -> Answer<T> {
        match (self, why) {
            (Answer::Yes(_, failure), Some(why)) => Answer::Maybe(why.into(), failure),
            (answer, _) => answer,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Point(pub FxHashMap<Var, Int>);

impl Point {
    pub fn value(&self, term: &Term) -> Int {
        self.fill(term).as_constant().cloned().unwrap_or_default()
    }

    fn fill(&self, term: &Term) -> Term {
        term.substitute(|var| self.0.get(&var).map_or(Term::ZERO, Term::from))
    }

    pub fn satisfies(&self, formula: &Formula) -> bool {
        formula.substitute(|var| self.fill(&var.into())) == true.into()
    }
}

/// How much a witness depends on a variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    /// It picks the element, or decides a condition inside the construct.
    Strict,
    /// It bounds a counter that does.
    Bound,
    Loose,
}

/// A formula over the positions of its own variables, and those variables.
pub fn compact(formula: &Formula, extra: &[Var]) -> (Formula, Vec<Var>) {
    let mut vars = [formula.variables(), extra.to_vec()].concat();
    vars.sort_unstable();
    vars.dedup();
    (formula.substitute(|var| Var::at(vars.binary_search(&var).unwrap_or_default()).into()), vars)
}

/// The first key is less than the second, in the order of a dictionary. The shorter is padded with -1.
pub fn precedes(first: &[Term], second: &[Term]) -> Formula {
    let at = |key: &[Term], at: usize| key.get(at).cloned().unwrap_or((-1).into());
    (0..first.len().max(second.len())).rev().fold(false.into(), |later: Formula, position| {
        let (a, b) = (at(first, position), at(second, position));
        if later == false.into() { a.less_than(&b) } else { a.less_than(&b).or(a.equals(&b).and(later)) }
    })
}

impl Judge<'_, '_> {
    /// A variable as the second instance has it.
    fn second_var(&mut self, var: Var, split: Split) -> Term {
        if split.copies(self.variables[var].scope) { self.variables.twin(var) } else { var }.into()
    }

    pub fn second_term(&mut self, term: &Term, split: Split) -> Term {
        term.substitute(|var| self.second_var(var, split))
    }

    pub fn second_terms(&mut self, terms: &[Term], split: Split) -> Vec<Term> {
        terms.iter().map(|term| self.second_term(term, split)).collect()
    }

    pub fn second(&mut self, formula: &Formula, split: Split) -> Formula {
        formula.substitute(|var| self.second_var(var, split))
    }

    /// A formula of a variable's original, as that variable's instance has it.
    fn beside(&mut self, var: Var, formula: &Formula, split: Split) -> Formula {
        if self.variables.original(var) == var { formula.clone() } else { self.second(formula, split) }
    }

    /// A formula with all that is known of its variables. The bounds of wide types slow the solver, and seldom matter.
    pub fn with_facts(&mut self, formula: Formula, split: Split, has_wide_bounds: bool) -> Formula {
        let (mut pending, mut seen, mut parts) = (formula.variables(), FxHashSet::default(), vec![formula]);
        let mut elements = Vec::new();
        while let Some(var) = pending.pop() {
            if !seen.insert(var) {
                continue;
            }
            for fact in self.in_table(var, split, &mut elements) {
                pending.extend(fact.variables());
                parts.push(fact);
            }
            let it = &self.variables[self.variables.original(var)];
            let (ty, fact) = (it.ty, it.fact.clone());
            match ty {
                Some(ty) if has_wide_bounds || ty.bits < 32 => parts.push(var.within(ty.least()..=ty.greatest())),
                Some(ty) if !ty.is_signed => parts.push(var.at_least(0)),
                Some(_) | None => {}
            }
            let fact = self.beside(var, &fact, split);
            pending.extend(fact.variables());
            parts.push(fact);
        }
        Formula::all(parts)
    }

    /// What the user has stated of an element, beside each of those met so far: their arrays, subscripts and values.
    fn in_table(&mut self, var: Var, split: Split, elements: &mut Vec<(Var, Term, Var)>) -> Vec<Formula> {
        let element = self.variables[self.variables.original(var)].element.clone();
        let Some((place, array)) = element.filter(|(_, array)| !self.variables[*array].scope.is_inside(self.root))
        else {
            return Vec::new();
        };
        let own = self.tables.iter().filter_map(|(first, table)| Some((place.distance(first)?, *table)));
        let (mut indices, tables): (Vec<Term>, Vec<Table>) = own.unzip();
        let Some(index) = indices.pop() else { return Vec::new() };
        let index = if self.variables.original(var) == var { index } else { self.second_term(&index, split) };
        let pairs =
            elements.iter().filter(|it| it.0 == array).flat_map(|other| tables.iter().map(move |it| (it, other)));
        let facts = pairs.map(|(table, (_, at, other))| table.relates((&index, var), (at, *other))).collect();
        elements.push((array, index, var));
        facts
    }

    fn solve(&mut self, formula: &Formula) -> Result<Option<Point>, Stop> {
        self.solver.spend(1)?;
        if *formula == false.into() {
            return Ok(None);
        } else if self.is_blocked && formula.has_product() {
            return Err(Stop::Product);
        }
        let (formula, vars) = compact(formula, &[]);
        let model = self.solver.solve(&System::from(&formula)).decided()?;
        Ok(model.map(|model| Point(vars.into_iter().zip(model.values().iter().cloned()).collect())))
    }

    /// Whether a formula is shown to have no point. One whose products stay open is not.
    pub fn is_refuted(&mut self, formula: &Formula) -> Result<bool, Stop> {
        match self.solve(formula) {
            Err(Stop::Product) => Ok(false),
            point => Ok(point?.is_none()),
        }
    }

    /// A point of a formula, if one is found. `None` proves nothing.
    pub fn point(&mut self, formula: &Formula) -> Result<Option<Point>, Stop> {
        self.solve(formula).or_else(|stop| if stop == Stop::Product { Ok(None) } else { Err(stop) })
    }

    /// Whether a formula about one instance may hold.
    pub fn is_possible(&mut self, formula: Formula) -> Result<bool, Stop> {
        let formula = self.with_facts(formula, Split::NONE, true);
        Ok(!self.is_refuted(&formula)?)
    }

    /// Notes that an answer rests on the values in an access's place and conditions.
    pub fn rely(&mut self, access: &Access) {
        let trace = self.trace;
        self.relied
            .extend(trace.chain(access.guard).flat_map(|at| &trace.conditions[at].needs).chain(&access.place.needs));
    }

    pub fn ask(&mut self, query: &Query) -> Result<Answer<Point>, Stop> {
        let (trace, accesses, split) = (self.trace, query.accesses, query.split);
        accesses.iter().for_each(|access| self.rely(access));
        let key = (query.may.clone(), accesses.map(|access| access.guard), split);
        self.solver.spend(1)?;
        if query.may == false.into() || self.refuted.contains(&key) {
            return Ok(Answer::No);
        }
        let (mut inner, mut outer, mut strict) = (vec![query.may.clone()], Vec::new(), query.strict.clone());
        for (side, at) in
            [0, 1].into_iter().flat_map(|side| trace.chain(accesses[side].guard).map(move |at| (side, at)))
        {
            let condition = &trace.conditions[at];
            let formula = if side == 0 { condition.formula.clone() } else { self.second(&condition.formula, split) };
            let is_inner = at >= trace.frames[self.root].start.conditions;
            if side == 0 || formula != condition.formula || trace.chain(accesses[0].guard).all(|own| own != at) {
                strict.extend(if is_inner && !condition.is_range { formula.variables() } else { Vec::new() });
                if is_inner { &mut inner } else { &mut outer }.push(formula);
            }
        }
        if query.needs_witness && (query.doubt.is_some() || self.certainty(strict.clone(), Vec::new(), split).is_err())
        {
            return Ok(Answer::Maybe("it is in doubt already".into(), false.into()));
        }
        // The conditions around the construct are mostly about other things, so they come in only if they must.
        let near = self.with_facts(Formula::all(inner.clone()), split, false);
        let is_refuted = self.is_refuted(&near)?;
        let failure = if outer.is_empty() || is_refuted {
            near
        } else {
            self.with_facts(Formula::all(inner.into_iter().chain(outer.clone())), split, false)
        };
        if is_refuted || (!outer.is_empty() && self.is_refuted(&failure)?) {
            self.refuted.insert(key);
            return Ok(Answer::No);
        }
        let is_veiled = |access: &&Access| {
            trace.around(access.frame).any(|id| matches!(trace.frames[id].kind, FrameKind::Unmodelled(_)))
        };
        let veil = accesses.iter().any(is_veiled).then(|| "it is in a construct that is not modelled".to_owned());
        let known = match query
            .doubt
            .clone()
            .or(veil)
            .map_or_else(|| self.certainty(strict, failure.variables(), split), Err)
        {
            Ok(known) => known,
            Err(why) => return Ok(Answer::Maybe(why, failure)),
        };
        let fits = self.fits(accesses, split);
        let sure = Formula::all(query.sure.iter().map(|(formula, _)| formula.clone()));
        let exact = self.with_facts(Formula::all([failure.clone(), sure, known, fits]), split, false);
        let why = query.sure.last().map_or("no values were found that a run is known to give", |(_, why)| why);
        Ok(match self.small_point(exact, split)? {
            Some(point) => Answer::Yes(point, failure),
            None => Answer::Maybe(why.into(), failure),
        })
    }

    /// That nothing wraps round on the way to two accesses.
    fn fits(&mut self, accesses: [&Access; 2], split: Split) -> Formula {
        let (trace, mut parts) = (self.trace, Vec::new());
        for (side, access) in accesses.into_iter().enumerate() {
            let needs = trace.chain(access.guard).flat_map(|at| &trace.conditions[at].needs).chain(&access.place.needs);
            for at in self.with_needs(needs.copied()) {
                let holds = trace.formula(trace.fits[at].guard, 0).implies(trace.fits[at].holds.clone());
                parts.push(if side == 0 { holds } else { self.second(&holds, split) });
            }
        }
        Formula::all(parts)
    }

    /// What a point must also satisfy for a run to give it, or why that cannot be said.
    fn certainty(&mut self, strict: Vec<Var>, loose: Vec<Var>, split: Split) -> Result<Formula, String> {
        let mut pending = Vec::from_iter(
            loose.into_iter().map(|var| (var, Use::Loose)).chain(strict.into_iter().map(|var| (var, Use::Strict))),
        );
        let (mut seen, mut sizes, mut unknown, mut known) =
            (FxHashSet::default(), FxHashSet::default(), Vec::new(), Vec::new());
        while let Some((var, how)) = pending.pop() {
            if !seen.insert((var, how)) {
                continue;
            }
            let it = self.variables[self.variables.original(var)].clone();
            let is_inner = it.scope.is_inside(self.root);
            let how = match (&it.role, how) {
                (Role::Input | Role::Opaque, Use::Strict | Use::Bound) if is_inner => {
                    return Err(self.blame(var, "data"));
                }
                (Role::Opaque, Use::Strict) => return Err(self.blame(var, "a value that is not followed")),
                (Role::Opaque, _) => {
                    unknown.push(var);
                    continue;
                }
                (Role::Input, _) => {
                    sizes.insert(var);
                    continue;
                }
                (Role::Guessed(when), _) => {
                    known.push(self.beside(var, when, split));
                    how
                }
                (Role::Counter, Use::Strict | Use::Bound) if is_inner => Use::Bound,
                (Role::Counter | Role::Thread, _) => Use::Loose,
                (Role::Defined | Role::Twin(_), _) => how,
            };
            for source in it.sources {
                let source =
                    if self.variables.original(var) == var { source.into() } else { self.second_var(source, split) };
                pending.extend(Term::variables(&source).into_iter().map(|source| (source, how)));
            }
        }
        // An unknown function of a size, as in `if (is_odd(k))`, may rule out the very value that the witness needs.
        let mut seen = FxHashSet::default();
        while let Some(var) = unknown.pop() {
            if sizes.contains(&var) {
                return Err(format!("a condition on `{}` around it is not followed", self.variables[var].name));
            }
            unknown.extend(
                self.variables[self.variables.original(var)].sources.iter().filter(|source| seen.insert(**source)),
            );
        }
        Ok(Formula::all(known))
    }

    fn blame(&self, var: Var, kind: &str) -> String {
        match &self.variables[var].name[..] {
            "" => format!("that depends on {kind}"),
            name => format!("that depends on {kind}, `{name}`"),
        }
    }

    /// A point whose values fit their types, with small sizes if there is one.
    fn small_point(&mut self, formula: Formula, split: Split) -> Result<Option<Point>, Stop> {
        let is_free =
            |var: &Var| matches!(self.variables[self.variables.original(*var)].role, Role::Input | Role::Opaque);
        let is_wide = |var: &Var| self.variables[*var].ty.is_none_or(|ty| ty.bits >= 8);
        let sizes = Vec::from_iter(formula.variables().into_iter().filter(is_free).filter(is_wide));
        let typed = self.with_facts(formula, split, true);
        for range in BOXES.into_iter().map(Some).chain([None]) {
            let boxed = range
                .into_iter()
                .flat_map(|(least, greatest)| sizes.iter().map(move |var| var.within(least..=greatest)));
            if let Some(point) = self.point(&typed.clone().and(Formula::all(boxed)))? {
                return Ok(Some(point));
            }
        }
        Ok(None)
    }
}
