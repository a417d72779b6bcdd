//! The proof checker. It shares only integer arithmetic, the meter and the input with the search.

use super::ProofStep;
use crate::{Int, Stop, System, solve::Meter, system::RowView};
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
    /// The check reached one of the caller's limits. The proof may be good.
    #[error("{0}")]
    Stopped(#[from] Stop),
}

/// `Σ coefficient · variable + constant`, without zero coefficients.
#[derive(Default)]
struct Fact {
    terms: BTreeMap<usize, Int>,
    constant: Int,
}

impl Fact {
    /// About how many words it takes.
    fn words(&self) -> usize {
        self.terms.values().chain([&self.constant]).map(|number| ENTRY_WORDS + words(number)).sum()
    }
}

/// What a term of a fact or of a polynomial takes, beside its number.
pub(super) const ENTRY_WORDS: usize = 4;

pub(super) fn words(number: &Int) -> usize {
    number.bits() as usize / 64 + 1
}

pub(super) fn check(system: &System, steps: &[ProofStep], meter: &mut Meter) -> Result<(), ProofError> {
    let input = |row: RowView<'_>| Fact {
        terms: row.terms.iter().map(|(var, a)| (*var as usize, a.clone())).collect(),
        constant: row.constant.clone(),
    };
    let mut facts: Vec<Fact> = system.rows.iter().map(input).collect();
    // Each open case's first fact, and the words that sums had left before it.
    let (mut open_cases, mut held) = (Vec::new(), 0);
    for (number, step) in steps.iter().enumerate() {
        let reject = |fault| ProofError::Step { step: number, fault };
        match step {
            ProofStep::Assume(row) => {
                let (constant, coefficients) = row
                    .split_last()
                    .filter(|(_, coefficients)| coefficients.len() == system.var_count())
                    .ok_or(reject("assumes a row of the wrong length"))?;
                let terms = coefficients.iter().cloned().enumerate().filter(|(_, a)| !a.is_zero()).collect();
                open_cases.push((facts.len(), held));
                facts.push(Fact { terms, constant: constant.clone() });
            }
            ProofStep::Sum(addends) => {
                let sum = add_up(addends, &facts, system.rows.equalities(), meter)?.map_err(reject)?;
                if !sum.terms.is_empty() || sum.constant >= 0 {
                    held += sum.words();
                    meter.hold(held * size_of::<u64>())?;
                    facts.push(rounded(sum, meter)?);
                } else if let Some((opened, before)) = open_cases.pop() {
                    held = before;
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

/// The sum, or what is wrong with it.
fn add_up(
    addends: &[(usize, Int)],
    facts: &[Fact],
    equalities: usize,
    meter: &mut Meter,
) -> Result<Result<Fact, &'static str>, Stop> {
    let mut sum = Fact::default();
    for (number, multiplier) in addends {
        let Some(fact) = facts.get(*number) else { return Ok(Err("uses a fact that does not exist")) };
        if *multiplier < 0 && *number >= equalities {
            return Ok(Err("multiplies an inequality by a negative number"));
        }
        meter.spend(fact.words().saturating_mul(words(multiplier)))?;
        for (var, coefficient) in &fact.terms {
            *sum.terms.entry(*var).or_default() += coefficient * multiplier;
        }
        sum.constant += &fact.constant * multiplier;
    }
    sum.terms.retain(|_, coefficient| !coefficient.is_zero());
    Ok(Ok(sum))
}

fn rounded(mut fact: Fact, meter: &mut Meter) -> Result<Fact, Stop> {
    let mut gcd = Int::ZERO;
    for coefficient in fact.terms.values() {
        meter.spend(words(coefficient) * words(&gcd))?;
        gcd = gcd.gcd(coefficient);
    }
    for number in fact.terms.values_mut().chain([&mut fact.constant]) {
        meter.spend(words(number) * words(&gcd))?;
        if let Some(quotient) = number.div_floor(&gcd) {
            *number = quotient;
        }
    }
    Ok(fact)
}
