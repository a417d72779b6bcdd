//! Turns a relation into terms, where it is a function.
//!
//! isl prints the map to `i mod 8` as `[i] -> [o] : (o - i) mod 8 = 0 and 0 <= o <= 7`. A bound of `o`, moved to the nearest
//! value with the right remainder, is a guess: `0 + (i - 0) mod 8`. The solver confirms the guess, so a poor one only fails.

use omega::{Formula, Int, Op, Solver, Stop, System, Term, Var};
use std::ops::Range;

/// Where the guard holds, the outputs have these values.
pub(super) struct Piece {
    pub guard: Formula,
    pub values: Vec<Term>,
}

/// A relation, as the pieces that are functions and the conditions of the others.
#[derive(Default)]
pub(super) struct Pieces {
    pub solved: Vec<Piece>,
    pub open: Vec<Formula>,
}

/// Splits a condition on some inputs and the `outputs` after them. Only the inputs in the region matter.
pub(super) fn pieces(
    condition: &Formula,
    outputs: Range<usize>,
    region: &Formula,
    solver: &mut Solver,
) -> Result<Pieces, Stop> {
    let (mut task, mut pieces) = (Task { outputs: outputs.map(Var::at).collect(), region, solver }, Pieces::default());
    for option in options(condition) {
        if let Some(piece) = task.solve(option)? {
            pieces.solved.push(piece);
            continue;
        }
        for plain in options(&task.solver.gist(option, region)?) {
            match task.solve(plain)? {
                Some(piece) => pieces.solved.push(piece),
                None => pieces.open.push(plain.clone()),
            }
        }
    }
    Ok(pieces)
}

/// The condition with no quantifier, and just `true` if it holds in the whole region.
pub(super) fn within(condition: Formula, region: &Formula, solver: &mut Solver) -> Result<Formula, Stop> {
    if condition == true.into() || !has_point(&region.clone().and(!condition.clone()), solver)? {
        Ok(true.into())
    } else if condition.has_quantifier() {
        solver.gist(&condition, region)
    } else {
        Ok(condition)
    }
}

pub(super) fn has_point(formula: &Formula, solver: &mut Solver) -> Result<bool, Stop> {
    Ok(solver.solve(&System::from(formula)).decided()?.is_some())
}

/// One list of terms that agrees with each piece where its guard holds. Short lists are padded with zeros.
pub(super) fn joined(pieces: &[Piece]) -> Vec<Term> {
    let at = |position: usize| {
        let mut values =
            pieces.iter().rev().map(|it| (&it.guard, it.values.get(position).cloned().unwrap_or_default()));
        let last = values.next().map(|(_, value)| value).unwrap_or_default();
        values.fold(
            last,
            |rest, (guard, value)| if value == rest { rest } else { Term::select(guard.clone(), value, rest) },
        )
    };
    (0..pieces.iter().map(|piece| piece.values.len()).max().unwrap_or(0)).map(at).collect()
}

fn options(formula: &Formula) -> &[Formula] {
    match formula {
        Formula::Const(false) => &[],
        Formula::Or(options) => options,
        _ => std::slice::from_ref(formula),
    }
}

fn rows(formula: &Formula) -> Vec<&Formula> {
    match formula {
        Formula::And(parts) => parts.iter().flat_map(rows).collect(),
        _ => vec![formula],
    }
}

struct Task<'a> {
    outputs: Vec<Var>,
    region: &'a Formula,
    solver: &'a mut Solver,
}

impl Task<'_> {
    fn solve(&mut self, condition: &Formula) -> Result<Option<Piece>, Stop> {
        let (mut rest, mut pending) = (condition.clone(), self.outputs.clone());
        let mut values = vec![Term::ZERO; pending.len()];
        while !pending.is_empty() {
            self.solver.spend(rest.size())?;
            let Some((at, value)) = self.next_value(&rest, &pending)? else { return Ok(None) };
            let output = pending.remove(at);
            rest = rest.substitute(|var| if var == output { value.clone() } else { var.into() });
            values[output.index() - self.outputs[0].index()] = as_tile(value);
        }
        Ok(Some(Piece { guard: within(rest, self.region, self.solver)?, values }))
    }

    /// The place of a pending output, and its value in terms of the inputs.
    fn next_value(&mut self, condition: &Formula, pending: &[Var]) -> Result<Option<(usize, Term)>, Stop> {
        let mut outputs = pending.iter().copied().enumerate();
        if let Some(found) = outputs.find_map(|(at, var)| Some((at, Limits::of(condition, var, pending).stated()?))) {
            return Ok(Some(found));
        }
        let inputs = Vec::from_iter((0..self.outputs[0].index()).map(Var::at));
        let whole = self.region.clone().and(condition.clone());
        for is_projected in [false, true] {
            for (at, output) in pending.iter().copied().enumerate() {
                let known = match is_projected {
                    true => self.solver.project(&System::from(&whole), &[&inputs[..], &[output]].concat())?,
                    false => condition.clone(),
                };
                for guess in Limits::of(&known, output, pending).guesses() {
                    if !has_point(&whole.clone().and(output.differs_from(&guess)), self.solver)? {
                        return Ok(Some((at, guess)));
                    }
                }
            }
        }
        Ok(None)
    }
}

/// What the rows of a condition say of one output, in terms of the inputs alone.
#[derive(Default)]
struct Limits {
    lower: Vec<Term>,
    upper: Vec<Term>,
    /// The output equals the term, modulo the number.
    strides: Vec<(Term, Int)>,
}

impl Limits {
    fn of(condition: &Formula, output: Var, pending: &[Var]) -> Limits {
        // `a * output + rest`.
        let split = |term: &Term| {
            let a = Some(term.coefficient(output)).filter(|a| !a.is_zero())?;
            let rest = term - output * a.clone();
            rest.variables().iter().all(|var| !pending.contains(var)).then_some((a, rest))
        };
        let mut limits = Limits::default();
        for row in rows(condition) {
            let (Formula::Ge(term) | Formula::Eq(term)) = row else { continue };
            let is_equality = matches!(row, Formula::Eq(_));
            if let Some((a, rest)) = split(term) {
                let bound = rest * -a.signum();
                limits.lower.extend(bound.clone().ceil_div(a.abs()).ok().filter(|_| a > 0 || is_equality));
                limits.upper.extend(bound.floor_div(a.abs()).ok().filter(|_| a < 0 || is_equality));
            } else if let ([], [(op, sign)], true) = (term.vars(), term.ops(), is_equality)
                && let Op::Mod(dividend, modulus) = &**op
                && let Some((a, rest)) = split(dividend)
            {
                let common = a.gcd(modulus);
                let [a, modulus] = [&a, modulus].map(|it| it.div_floor(&common).unwrap_or_default());
                let target = (-rest - term.constant() * sign).floor_div(&common);
                limits.strides.extend(target.map(|target| (target * inverse(a, &modulus), modulus)));
            }
        }
        limits
    }

    fn stated(self) -> Option<Term> {
        self.lower.into_iter().find(|bound| self.upper.contains(bound))
    }

    fn guesses(&self) -> Vec<Term> {
        let mut guesses = Vec::new();
        for (sign, bounds) in [(-1, &self.upper), (1, &self.lower)] {
            let tightest = bounds.iter().cloned().reduce(if sign > 0 { Term::max } else { Term::min });
            for bound in bounds.iter().chain(tightest.iter().filter(|_| bounds.len() > 1)) {
                let gaps = self.strides.iter().flat_map(|(target, modulus)| ((target - bound) * sign).modulo(modulus));
                guesses.extend(gaps.map(|gap| bound + gap * sign));
                guesses.push(bound.clone());
            }
        }
        guesses.sort_by_cached_key(|guess| (guess.size(), guess.constant().abs()));
        guesses
    }
}

/// A number whose product with `a` is 1 modulo the modulus, with which `a` has no common factor.
fn inverse(a: Int, modulus: &Int) -> Int {
    let (mut older, mut newer) = ((modulus.clone(), Int::ZERO), (a.abs(), Int::from(a.signum())));
    while let Some(times) = older.0.div_floor(&newer.0) {
        (older, newer) = (newer.clone(), (older.0 - &times * &newer.0, older.1 - &times * &newer.1));
    }
    older.1
}

/// isl writes the start of a tile as `i - i mod 8`. As `8*floor(i / 8)` it is known for a tile.
pub(super) fn as_tile(term: Term) -> Term {
    if let [(op, factor)] = term.ops()
        && let Op::Mod(dividend, size) = &**op
        && let Ok(tile) = dividend.clone().floor_div(size)
        && let affine = Term::affine(term.vars().iter().cloned(), term.constant()) + dividend * factor
        && affine.as_constant().is_some()
    {
        return affine - tile * (size * factor);
    }
    term
}
