//! The proof checker. It shares only integer arithmetic and the input with the search.

use super::ProofStep;
use crate::{Int, System, system::RowView};
use std::collections::BTreeMap;

/// Why a proof was rejected. Steps are counted from 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProofError {
    /// A step breaks a rule.
    #[error("step {step} {fault}")]
    Step {
        /// The step.
        step: usize,
        /// What it does wrong.
        fault: &'static str,
    },
    /// The steps end without a contradiction, or inside a case.
    #[error("the proof reaches no contradiction")]
    Unfinished,
    /// A definition of a [`Certificate`](crate::Certificate) refers to something that does not come before it.
    #[error("definition {0} is not made of earlier variables and gates")]
    Definition(usize),
    /// A law of a certificate is not about its variables.
    #[error("law {0} is not made of the certificate's variables")]
    Law(usize),
    /// The problem has something that no certificate speaks of, or grows too large when it is multiplied out.
    #[error("the problem {0}")]
    Problem(&'static str),
    /// A [`Ray`](crate::Ray) does not show what it should.
    #[error("the ray {0}")]
    Ray(&'static str),
}

/// `Σ coefficient · variable + constant`, without zero coefficients.
#[derive(Default)]
struct Fact {
    terms: BTreeMap<usize, Int>,
    constant: Int,
}

pub(super) fn check(system: &System, steps: &[ProofStep]) -> Result<(), ProofError> {
    let input = |row: RowView<'_>| Fact {
        terms: row.terms.iter().map(|(var, a)| (*var as usize, a.clone())).collect(),
        constant: row.constant.clone(),
    };
    let mut facts: Vec<Fact> = system.rows.iter().map(input).collect();
    let mut open_cases = Vec::new();
    for (number, step) in steps.iter().enumerate() {
        let reject = |fault| ProofError::Step { step: number, fault };
        match step {
            ProofStep::Assume(row) => {
                let (constant, coefficients) = row
                    .split_last()
                    .filter(|(_, coefficients)| coefficients.len() == system.var_count())
                    .ok_or(reject("assumes a row of the wrong length"))?;
                let terms = coefficients.iter().cloned().enumerate().filter(|(_, a)| !a.is_zero()).collect();
                open_cases.push(facts.len());
                facts.push(Fact { terms, constant: constant.clone() });
            }
            ProofStep::Sum(addends) => {
                let sum = add_up(addends, &facts, system.rows.equalities()).map_err(reject)?;
                if !sum.terms.is_empty() || sum.constant >= 0 {
                    facts.push(rounded(sum));
                } else if let Some(opened) = open_cases.pop() {
                    let Fact { terms, constant } = std::mem::take(&mut facts[opened]);
                    facts.truncate(opened);
                    facts.push(Fact {
                        terms: terms.into_iter().map(|(var, a)| (var, -a)).collect(),
                        constant: -constant - 1,
                    });
                } else if number + 1 == steps.len() {
                    return Ok(());
                } else {
                    return Err(reject("ends the proof, but more steps follow"));
                }
            }
        }
    }
    Err(ProofError::Unfinished)
}

fn add_up(addends: &[(usize, Int)], facts: &[Fact], equalities: usize) -> Result<Fact, &'static str> {
    let mut sum = Fact::default();
    for (number, multiplier) in addends {
        let fact = facts.get(*number).ok_or("uses a fact that does not exist")?;
        if *multiplier < 0 && *number >= equalities {
            return Err("multiplies an inequality by a negative number");
        }
        for (var, coefficient) in &fact.terms {
            *sum.terms.entry(*var).or_default() += coefficient * multiplier;
        }
        sum.constant += &fact.constant * multiplier;
    }
    sum.terms.retain(|_, coefficient| !coefficient.is_zero());
    Ok(sum)
}

fn rounded(mut fact: Fact) -> Fact {
    let gcd = fact.terms.values().fold(Int::ZERO, |gcd, coefficient| gcd.gcd(coefficient));
    for number in fact.terms.values_mut().chain([&mut fact.constant]) {
        if let Some(quotient) = number.div_floor(&gcd) {
            *number = quotient;
        }
    }
    fact
}
