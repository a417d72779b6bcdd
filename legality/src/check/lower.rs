//! Lowers a question about two instances to rows of an [`omega::System`].
//!
//! The variables are the parameters, the source's counters, the target's counters, then one for each
//! operation. `floor(i / 8)` is a variable `t` with `0 <= i - 8t <= 7`, and `i mod 8` is `i - 8t`. What is
//! not a row, such as `i != j`, waits as a *choice*. Only a choice that a model breaks is split.
//!
//! Only the set of points matters here. Certificates name the rows of another lowering, in `certify`.

use super::side::{Direction, Side};
use crate::certify::{Breach, Disjunct};
use crate::model::{AffineSchedule, Program, Site, padded, placed_product};
use omega::{Formula, Int, Model, Op, Shared, Solver, Stop, System, Term, Var};

/// The nested splits after which the solver's own search, which learns, takes the remaining choices.
const MAX_SPLITS: usize = 4;

/// How many of the latest operations are searched for one whose variable can be used again. Missing one costs a
/// variable, and searching them all would take quadratic time.
const RECENT_OPS: usize = 256;

/// Later operations get no meaning. Misses can double the operations at each nested `mod`.
const MAX_OPS: usize = 1 << 14;

/// A larger product is not written into a message.
const MAX_NAMED_SIZE: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Lowering {
    system: System,
    /// Disjunctions of affine formulas over the system's variables.
    choices: Vec<Formula>,
    /// The variable of each operation, and the shift of the instance that it belongs to.
    ops: Vec<(Shared<Op>, usize, Var)>,
    /// The terms of the rows being built, innermost last.
    terms: Vec<(Var, Int)>,
    marks: Vec<Mark>,
    params: usize,
    /// The counters of the source and of the target.
    counters: [usize; 2],
    /// Whether an operation had no meaning. Its variable is then free, so "empty" still holds, but a point may not.
    is_too_deep: bool,
    statements: [usize; 2],
    /// Each product over the system's variables, as its statement has it, and that statement.
    products: Vec<(Term, Shared<Op>, usize)>,
}

/// How many choices and operations there were when a scope was opened.
#[derive(Debug, Default)]
struct Mark {
    choices: usize,
    ops: usize,
}

/// A term of the source or the target, whose counters lie this far after the parameters.
type Placed<'a> = (&'a Term, usize);

impl Lowering {
    /// Starts afresh, with an instance of each statement.
    pub fn instances(&mut self, program: &Program, src: usize, dst: usize) {
        self.statements = [src, dst];
        self.products.clear();
        let [src, dst] = [src, dst].map(|at| &program.statements()[at]);
        self.system.clear();
        self.choices.clear();
        self.ops.clear();
        self.marks.clear();
        (self.params, self.counters, self.is_too_deep) =
            (program.params().len(), [src.iters.len(), dst.iters.len()], false);
        for _ in 0..self.params + self.counters[Side::Source] + self.counters[Side::Target] {
            self.system.fresh();
        }
        self.formula(program.assumption(), 0, true);
        self.formula(&src.domain, 0, true);
        self.formula(&dst.domain, self.counters[Side::Source], true);
    }

    /// Starts afresh, with two instances whose references touch one element.
    pub fn conflict(&mut self, program: &Program, [src, dst]: [Site; 2]) {
        self.instances(program, src.statement, dst.statement);
        if let Some((a, b)) = program.reference(src).zip(program.reference(dst)) {
            for (x, y) in a.subscripts.iter().zip(&b.subscripts) {
                self.equal(x, y);
            }
        }
    }

    /// As [`Lowering::conflict`], and their original keys first differ at `level`, the source's being smaller.
    pub fn dependence(&mut self, program: &Program, sites: [Site; 2], level: usize) {
        self.conflict(program, sites);
        let [x, y] = sites.map(|site| &program.statements()[site.statement].order[..]);
        self.agree([x, y], 0..level);
        if level < program.depth() {
            self.ordered(padded(x, level), padded(y, level), Direction::Forward);
        }
    }

    /// Starts afresh, with the pairs of instances in a disjunct.
    pub fn disjunct(&mut self, program: &Program, schedule: &AffineSchedule, disjunct: Disjunct) {
        let sites = [disjunct.src, disjunct.dst];
        self.dependence(program, sites, disjunct.level);
        if let Some(breach) = disjunct.breach {
            let keys = sites.map(|site| schedule.key(site.statement));
            let position = match breach {
                Breach::Reversed(position) | Breach::Parallel(position) => position,
                Breach::Tied => schedule.depth(),
            };
            self.agree(keys, 0..position);
            self.breach(schedule, keys, breach);
        }
    }

    /// The keys are equal at these positions.
    pub fn agree(&mut self, [x, y]: [&[Term]; 2], positions: std::ops::Range<usize>) {
        for position in positions {
            self.equal(padded(x, position), padded(y, position));
        }
    }

    /// The keys show the breach at its position. What comes before that is left to [`Lowering::agree`].
    fn breach(&mut self, schedule: &AffineSchedule, [x, y]: [&[Term]; 2], breach: Breach) {
        match breach {
            Breach::Reversed(at) if at < schedule.depth() => {
                self.ordered(padded(x, at), padded(y, at), Direction::Backward)
            }
            Breach::Parallel(at) => self.ordered(padded(x, at), padded(y, at), Direction::Forward),
            Breach::Reversed(_) | Breach::Tied => {}
        }
    }

    /// The source's `x` equals the target's `y`.
    pub fn equal(&mut self, x: &Term, y: &Term) {
        if x.as_constant().is_none() || x != y {
            self.row(&[((y, self.counters[Side::Source]), 1), ((x, 0), -1)], 0, true);
        }
    }

    /// The target's `y` minus the source's `x` is not 0, and has this direction.
    pub fn ordered(&mut self, x: &Term, y: &Term, direction: Direction) {
        let sign = direction.sign();
        self.row(&[((y, self.counters[Side::Source]), sign), ((x, 0), -sign)], -1, false);
    }

    /// The target's `y` minus the source's `x`, over the system's variables.
    pub fn difference(&mut self, x: &Term, y: &Term) -> Term {
        self.affine((y, self.counters[Side::Source])) - self.affine((x, 0))
    }

    pub fn push(&mut self) {
        self.system.push();
        self.marks.push(Mark { choices: self.choices.len(), ops: self.ops.len() });
    }

    pub fn pop(&mut self) {
        let Mark { choices, ops } = self.marks.pop().unwrap_or_default();
        self.system.pop();
        self.choices.truncate(choices);
        self.ops.truncate(ops);
    }

    fn row(&mut self, parts: &[(Placed, i64)], constant: i64, is_equality: bool) {
        let (start, mut constant) = (self.terms.len(), Int::from(constant));
        for (term, sign) in parts {
            self.gather(*term, &Int::from(*sign), &mut constant);
        }
        let terms = self.terms.drain(start..);
        if is_equality {
            self.system.push_sparse_eq(terms, constant)
        } else {
            self.system.push_sparse_ge(terms, constant)
        }
    }

    /// Adds a multiple of a term to the row being built.
    fn gather(&mut self, (term, shift): Placed, factor: &Int, constant: &mut Int) {
        *constant += term.constant() * factor;
        for (var, coefficient) in term.vars() {
            let var = if var.index() < self.params { *var } else { Var::at(var.index() + shift) };
            self.terms.push((var, coefficient * factor));
        }
        for (op, coefficient) in term.ops() {
            let (var, factor) = (self.op(op, shift), coefficient * factor);
            if let Op::Mod(dividend, divisor) = &**op {
                self.terms.push((var, -(divisor * &factor)));
                self.gather((dividend, shift), &factor, constant);
            } else {
                self.terms.push((var, factor));
            }
        }
    }

    fn affine(&mut self, term: Placed) -> Term {
        let (start, mut constant) = (self.terms.len(), Int::ZERO);
        self.gather(term, &Int::ONE, &mut constant);
        Term::affine(self.terms.drain(start..), constant)
    }

    /// The variable for an operation. That of a remainder is its quotient.
    fn op(&mut self, op: &Shared<Op>, shift: usize) -> Var {
        if self.ops.len() >= MAX_OPS {
            self.is_too_deep = true;
            return self.system.fresh();
        }
        let same = |other: &Op| match (&**op, other) {
            (Op::Floor(a, c) | Op::Mod(a, c), Op::Floor(b, d) | Op::Mod(b, d)) => c == d && a == b,
            _ => false,
        };
        if let Some((.., var)) =
            self.ops.iter().rev().take(RECENT_OPS).find(|(other, at, _)| *at == shift && (same(other) || other == op))
        {
            return *var;
        }
        let var = self.system.fresh();
        match &**op {
            Op::Floor(dividend, divisor) | Op::Mod(dividend, divisor) => {
                let (start, mut constant) = (self.terms.len(), Int::ZERO);
                self.gather((dividend, shift), &Int::ONE, &mut constant);
                self.terms.push((var, -divisor));
                self.system
                    .push_sparse_ge(self.terms[start..].iter().map(|(var, a)| (*var, -a)), divisor - 1 - &constant);
                self.system.push_sparse_ge(self.terms.drain(start..), constant);
            }
            Op::Min(options) | Op::Max(options) => {
                let sign = if matches!(**op, Op::Max(_)) { 1 } else { -1 };
                let margins: Vec<Term> =
                    options.iter().map(|option| (var - self.affine((option, shift))) * sign).collect();
                for margin in &margins {
                    self.system.require(margin.at_least(0));
                }
                self.require(&Formula::any(margins.iter().map(|margin| margin.at_most(0))));
            }
            Op::Select(condition, then, otherwise) => {
                let cases = [(true, then), (false, otherwise)].map(|(holds, value)| {
                    self.normal_form(condition, shift, holds).and(var.equals(self.affine((value, shift))))
                });
                self.require(&Formula::any(cases));
            }
            _ if let Some(product) = placed_product(op, |operand| self.affine((operand, shift))) => {
                self.system.require(var.equals(&product));
                self.products.push((
                    product,
                    op.clone(),
                    self.statements[usize::from(shift == self.counters[Side::Source])],
                ));
            }
            // `Op::TooDeep`, or an operation that this crate does not know: the question stays undecided.
            _ => self.is_too_deep = true,
        }
        self.ops.push((op.clone(), shift, var));
        var
    }

    /// Requires that a statement's formula holds, or that it fails.
    fn formula(&mut self, formula: &Formula, shift: usize, holds: bool) {
        match (formula, holds) {
            (Formula::Ge(term), true) => self.row(&[((term, shift), 1)], 0, false),
            (Formula::Eq(term), true) => self.row(&[((term, shift), 1)], 0, true),
            (Formula::And(parts), true) | (Formula::Or(parts), false) => {
                parts.iter().for_each(|part| self.formula(part, shift, holds))
            }
            _ => {
                let formula = self.normal_form(formula, shift, holds);
                self.require(&formula);
            }
        }
    }

    /// The formula or its negation, with affine terms over the system's variables, and without `not`.
    fn normal_form(&mut self, formula: &Formula, shift: usize, holds: bool) -> Formula {
        match formula {
            Formula::Const(value) => Formula::Const(*value == holds),
            Formula::Ge(term) if holds => self.affine((term, shift)).at_least(0),
            Formula::Ge(term) => self.affine((term, shift)).less_than(0),
            Formula::Eq(term) => {
                let term = self.affine((term, shift));
                if holds { term.equals(0) } else { term.greater_than(0).or(term.less_than(0)) }
            }
            Formula::Not(inner) => self.normal_form(inner, shift, !holds),
            Formula::And(parts) | Formula::Or(parts) => {
                let parts = parts.iter().map(|part| self.normal_form(part, shift, holds));
                if matches!(formula, Formula::And(_)) == holds { Formula::all(parts) } else { Formula::any(parts) }
            }
        }
    }

    /// Adds a formula in [normal form](Self::normal_form).
    fn require(&mut self, formula: &Formula) {
        match formula {
            Formula::And(parts) => parts.iter().for_each(|part| self.require(part)),
            Formula::Or(_) => self.choices.push(formula.clone()),
            _ => self.system.require(formula.clone()),
        }
    }

    /// The cases of a choice. `None` if there is no such choice.
    fn cases(&self, choice: usize) -> Option<Shared<Vec<Formula>>> {
        if let Formula::Or(cases) = self.choices.get(choice)? { Some(cases.clone()) } else { None }
    }

    /// Runs `work` with one case of a choice required.
    fn within<T>(&mut self, case: &Formula, work: impl FnOnce(&mut Lowering) -> T) -> T {
        self.push();
        self.require(case);
        let result = work(self);
        self.pop();
        result
    }

    /// The last choice that a model breaks. One inside a case comes after the choice that it is a case of.
    fn broken_choice(&self, model: &Model) -> Result<Option<usize>, Stop> {
        if self.is_too_deep {
            return Err(Stop::Depth);
        }
        Ok(self.choices.iter().rposition(|choice| choice.evaluate(model.values()) != Some(true)))
    }

    /// The rows and the choices as one system.
    pub fn whole(&self) -> System {
        let mut system = self.system.clone();
        for choice in &self.choices {
            system.require(choice.clone());
        }
        system
    }

    /// A point of the rows and the choices, if there is one.
    pub fn solve(&mut self, solver: &mut Solver) -> Result<Option<Model>, Stop> {
        self.split(solver, 0)
    }

    fn split(&mut self, solver: &mut Solver, splits: usize) -> Result<Option<Model>, Stop> {
        // The rows alone allow more than the rows and the choices, so "empty" is final, and a point is not.
        let Some(model) = solver.solve(&self.system).decided()? else { return Ok(None) };
        let Some(cases) = self.broken_choice(&model)?.and_then(|choice| self.cases(choice)) else {
            return Ok(Some(model));
        };
        if splits == MAX_SPLITS {
            return solver.solve(&self.whole()).decided();
        }
        cases.iter().find_map(|case| self.within(case, |inner| inner.split(solver, splits + 1)).transpose()).transpose()
    }

    /// The product that the solver has just left open, as its statement would write it.
    pub fn open_product(&self, program: &Program, solver: &Solver) -> Option<String> {
        let (_, op, statement) = self.products.iter().rfind(|(product, ..)| Some(product) == solver.open_product())?;
        let product = placed_product(op, Term::clone).filter(|product| product.size() <= MAX_NAMED_SIZE)?;
        Some(product.named(&program.names(*statement)).to_string())
    }

    /// The parameters and counters of the source and of the target, in a model.
    pub fn decode(&self, model: &Model) -> [Vec<Int>; 2] {
        let (params, rest) = model.values().split_at(self.params);
        let (x, rest) = rest.split_at(self.counters[Side::Source]);
        [[params, x].concat(), [params, &rest[..self.counters[Side::Target]]].concat()]
    }

    /// Two instances of a statement to which its original order gives one key.
    pub fn tied_instances(
        &mut self,
        program: &Program,
        statement: usize,
        solver: &mut Solver,
    ) -> Result<Option<[Vec<Int>; 2]>, Stop> {
        let order = &program.statements()[statement].order;
        self.instances(program, statement, statement);
        self.agree([order, order], 0..order.len());
        let counters = (self.params..)
            .take(self.counters[Side::Source])
            .map(|at| Var::at(at).less_than(Var::at(at + self.counters[Side::Source])));
        self.require(&Formula::any(counters));
        Ok(self.solve(solver)?.map(|model| self.decode(&model).map(|point| point[self.params..].to_vec())))
    }
}
