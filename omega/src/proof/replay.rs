//! The checker of certificates.
//!
//! It first gathers what is *given*: the conjuncts of the problem, of each variable's definition and of each law, all in
//! normal form. For `q = floor(x / 2)` those are `x - 2q >= 0` and `x - 2q <= 1`. Then it checks each clause by its rule.

use super::meaning::{Checked, FALSE, Meanings, Polynomial, Truth, constant, not};
use super::{Certificate, Definition, Inference, Law, Literal, Proof, ProofError};
use crate::{Formula, Rounding, System, Term, Var, solve::Meter};
use std::collections::{BTreeSet, HashSet};

struct Checker<'a> {
    meanings: Meanings<'a>,
    /// How many variables are the problem's.
    outer: usize,
    variables: Vec<Polynomial>,
    gates: Vec<(&'a Definition, Truth)>,
    given: HashSet<Truth>,
    /// The error for a term or a literal that is out of place.
    misplaced: ProofError,
}

pub(super) fn check(certificate: &Certificate, system: &System, meter: &mut Meter) -> Checked<()> {
    let (meanings, outer, (variables, gates, given)) = (Meanings::new(meter), certificate.vars, Default::default());
    let mut checker = Checker { meanings, outer, variables, gates, given, misplaced: ProofError::Unfinished };
    system.rows().try_for_each(|row| checker.give_formula(&row))?;
    system.conditions().iter().try_for_each(|condition| checker.give_formula(condition))?;
    for (at, definition) in certificate.definitions.iter().enumerate() {
        checker.misplaced = ProofError::Definition(at);
        checker.define(definition)?;
    }
    for (at, law) in certificate.laws.iter().enumerate() {
        checker.misplaced = ProofError::Law(at);
        checker.law(law)?;
    }
    let mut clauses: Vec<&[Literal]> = Vec::new();
    for (step, inference) in certificate.steps.iter().enumerate() {
        let clause = match inference {
            Inference::Given(literal) => std::slice::from_ref(literal),
            Inference::Gate(clause) | Inference::Case(clause, _) | Inference::Chain(clause, _) => clause,
        };
        checker.misplaced = ProofError::Step { step, fault: "has a gate that does not exist" };
        clause.iter().try_for_each(|literal| checker.truth(*literal).map(drop))?;
        let (holds, fault) = match inference {
            Inference::Given(literal) => {
                (checker.is_given(*literal)?, "says more than the problem, definitions and laws")
            }
            Inference::Gate(_) => (checker.is_of_gate(clause)?, "does not follow from its gate"),
            Inference::Case(_, proof) => (checker.refutes(proof, clause)?, "has no valid proof of its case"),
            Inference::Chain(_, hints) => {
                (propagates(clause, hints, &clauses, checker.meanings.meter)?, "does not follow from its clauses")
            }
        };
        holds.then_some(()).ok_or(ProofError::Step { step, fault })?;
        clauses.push(clause);
    }
    if clauses.last().is_some_and(|last| last.is_empty()) { Ok(()) } else { Err(ProofError::Unfinished) }
}

fn propagates(clause: &[Literal], hints: &[usize], clauses: &[&[Literal]], meter: &mut Meter) -> Checked<bool> {
    let mut failing: HashSet<Literal> = clause.iter().copied().collect();
    for hint in hints {
        let Some(earlier) = clauses.get(*hint) else { return Ok(false) };
        meter.spend(earlier.len())?;
        let mut left = earlier.iter().filter(|literal| !failing.contains(literal));
        match left.next() {
            None => return Ok(true),
            Some(only) if left.all(|other| other == only) => failing.insert(-only),
            Some(_) => return Ok(false),
        };
    }
    Ok(false)
}

impl<'a> Checker<'a> {
    fn give_formula(&mut self, formula: &Formula) -> Checked<()> {
        self.meanings.formula(formula).and_then(|truth| self.give_any(&[truth]))
    }

    fn give_any(&mut self, options: &[Truth]) -> Checked<()> {
        self.meanings.any(options).map(|truth| self.given.extend(self.meanings.conjuncts(truth)))
    }

    fn is_given(&mut self, literal: Literal) -> Checked<bool> {
        let conjuncts = self.meanings.conjuncts(self.truth(literal)?);
        self.meanings.meter.spend(conjuncts.len())?;
        Ok(conjuncts.iter().all(|truth| self.given.contains(truth)) || self.given.contains(&FALSE))
    }

    fn gate(&self, literal: Literal) -> Option<&(&'a Definition, Truth)> {
        self.gates.get(usize::try_from(literal.unsigned_abs().checked_sub(1)?).ok()?)
    }

    fn truth(&self, literal: Literal) -> Checked<Truth> {
        let (_, truth) = self.gate(literal).ok_or_else(|| self.misplaced.clone())?;
        Ok(if literal > 0 { *truth } else { not(*truth) })
    }

    fn row(&mut self, term: &Term) -> Checked<Polynomial> {
        term.ops().is_empty().then_some(()).ok_or_else(|| self.misplaced.clone())?;
        term.vars().iter().try_fold(constant(term.constant()), |sum, (var, a)| {
            let value = match var.index().checked_sub(self.outer) {
                None => &self.meanings.variable(var.index()),
                Some(at) => self.variables.get(at).ok_or_else(|| self.misplaced.clone())?,
            };
            self.meanings.add_product(sum, value, &constant(a))
        })
    }

    fn define(&mut self, definition: &'a Definition) -> Checked<()> {
        let value = match definition {
            Definition::Holds(term) => {
                let truth = self.row(term).and_then(|p| self.meanings.at_least(&p, &constant(0)));
                return truth.map(|truth| self.gates.push((definition, truth)));
            }
            Definition::All(parts) => {
                let parts = parts.iter().map(|part| self.truth(*part)).collect::<Checked<Vec<_>>>()?;
                return self.meanings.all(&parts).map(|truth| self.gates.push((definition, truth)));
            }
            Definition::Product(factors) => factors.iter().try_fold(constant(1), |product, factor| {
                self.row(&factor.into()).and_then(|factor| self.meanings.times(&product, &factor))
            })?,
            Definition::Quotient(dividend, divisor, rounding) => {
                let operands = [self.row(dividend)?, self.row(divisor)?];
                self.quotient(operands, *rounding)?
            }
            Definition::Max(options) if options.is_empty() => return Err(self.misplaced.clone()),
            Definition::Max(options) => {
                let options = options.iter().map(|option| self.row(option)).collect::<Checked<Vec<_>>>()?;
                let (value, mut reached) = (self.meanings.max(options.clone()), Vec::new());
                for option in &options {
                    self.meanings.at_least(&value, option).and_then(|above| self.give_any(&[above]))?;
                    reached.push(self.meanings.at_least(option, &value)?);
                }
                self.give_any(&reached).map(|()| value)?
            }
            Definition::Select(condition, then, otherwise) => {
                let (condition, then, otherwise) = (self.truth(*condition)?, self.row(then)?, self.row(otherwise)?);
                let value = self.meanings.select(condition, then.clone(), otherwise.clone())?;
                for (skipped, branch) in [(not(condition), then), (condition, otherwise)] {
                    self.meanings.equal(&value, &branch).and_then(|equal| self.give_any(&[skipped, equal]))?;
                }
                value
            }
        };
        self.variables.push(value);
        Ok(())
    }

    fn quotient(&mut self, [dividend, divisor]: [Polynomial; 2], rounding: Rounding) -> Checked<Polynomial> {
        let (meanings, zero) = (&mut self.meanings, constant(0));
        let value = meanings.quotient(dividend.clone(), divisor.clone(), rounding)?;
        let remainder = meanings.times(&value, &divisor).and_then(|multiple| meanings.minus(&dividend, &multiple))?;
        let (positive, negative) = (not(meanings.at_least(&zero, &divisor)?), not(meanings.at_least(&divisor, &zero)?));
        let size = if rounding == Rounding::Down { meanings.minus(&zero, &remainder)? } else { remainder.clone() };
        let opposite = meanings.minus(&zero, &divisor)?;
        let facts: [&[Truth]; 5] = [
            &[not(positive), meanings.at_least(&remainder, &zero)?],
            &[not(positive), not(meanings.at_least(&remainder, &divisor)?)],
            &[not(negative), meanings.at_least(&size, &zero)?],
            &[not(negative), not(meanings.at_least(&size, &opposite)?)],
            &[positive, negative, meanings.equal(&value, &zero)?],
        ];
        facts.into_iter().try_for_each(|options| self.give_any(options)).map(|()| value)
    }

    fn law(&mut self, law: &Law) -> Checked<()> {
        let (Law::Signs(p, q) | Law::Zero(p, q)) = law;
        let (p, q, zero) = (self.row(p)?, self.row(q)?, constant(0));
        let meanings = &mut self.meanings;
        let product = meanings.times(&p, &q)?;
        let options = match law {
            Law::Signs(..) => {
                let premises = [meanings.at_least(&p, &zero)?, meanings.at_least(&q, &zero)?];
                [not(meanings.all(&premises)?), meanings.at_least(&product, &zero)?]
            }
            Law::Zero(..) => [not(meanings.equal(&p, &zero)?), meanings.equal(&product, &zero)?],
        };
        self.give_any(&options)
    }

    fn is_of_gate(&mut self, clause: &[Literal]) -> Checked<bool> {
        let Some((output, rest)) = clause.split_first() else { return Ok(false) };
        let Some(&(Definition::All(inputs), _)) = self.gate(*output) else { return Ok(false) };
        self.meanings.meter.spend(inputs.len())?;
        Ok(match rest {
            [input] if *output < 0 => inputs.contains(input),
            _ => *output > 0 && rest.iter().map(|literal| -literal).eq(inputs.iter().copied()),
        })
    }

    fn refutes(&mut self, proof: &Proof, clause: &[Literal]) -> Checked<bool> {
        let negation = |literal: &Literal| match self.gate(*literal)? {
            (Definition::Holds(term), _) => Some(if *literal < 0 { term.clone() } else { -term - 1 }),
            _ => None,
        };
        let Some(rows) = clause.iter().map(negation).collect::<Option<Vec<Term>>>() else { return Ok(false) };
        self.meanings.meter.spend(rows.iter().map(|row| row.vars().len()).sum())?;
        let vars = Vec::from_iter(BTreeSet::from_iter(rows.iter().flat_map(Term::variables)));
        let mut case = System::new();
        for row in rows {
            let terms = row.vars().iter().map(|(var, a)| (Var::at(vars.partition_point(|it| it < var)), a.clone()));
            case.push_sparse_ge(terms, row.constant().clone());
        }
        match proof.check_metered(&case, self.meanings.meter) {
            Err(stopped @ ProofError::Stopped(_)) => Err(stopped),
            checked => Ok(checked.is_ok()),
        }
    }
}
