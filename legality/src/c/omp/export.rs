//! Accesses of a trace as the statements of a [`Program`].
//!
//! A flat subscript with a symbolic stride becomes two. `(i - 1) * n + j + 1` divided by `n` is `i - 1` with the
//! remainder `j + 1`. If that remainder lies in `0 … n - 1` for every access to the array, two subscripts are equal
//! exactly when their quotients and their remainders are.

use super::Judge;
use super::strides::divide;
use crate::c::flow::Variables;
use crate::{Program, Statement};
use omega::{Formula, Names, Stop, Term, Var};

/// Whether a formula holds wherever the access with this number does.
pub type Holds<'h, 'j, 'u> = &'h mut dyn FnMut(&mut Judge<'j, 'u>, usize, Formula) -> Result<bool, Stop>;

impl<'j, 'u> Judge<'j, 'u> {
    /// Affine subscripts that stand for these, of several accesses to one array. `None` if there are none.
    pub fn delinearised(
        &mut self,
        accesses: &[Vec<Term>],
        holds: Holds<'_, 'j, 'u>,
    ) -> Result<Option<Vec<Vec<Term>>>, Stop> {
        let mut all = vec![Vec::new(); accesses.len()];
        for dimension in 0..accesses.iter().map(Vec::len).min().unwrap_or(0) {
            let Some(parts) = self.split(Vec::from_iter(accesses.iter().map(|it| it[dimension].clone())), holds)?
            else {
                return Ok(None);
            };
            all.iter_mut().zip(parts).for_each(|(own, parts)| own.extend(parts));
        }
        Ok(Some(all))
    }

    fn split(&mut self, flat: Vec<Term>, holds: Holds<'_, 'j, 'u>) -> Result<Option<Vec<Vec<Term>>>, Stop> {
        let Some(sample) = flat.iter().find(|term| term.has_product()) else {
            return Ok(Some(flat.into_iter().map(|term| vec![term]).collect()));
        };
        'strides: for [_, stride, _] in self.divisions(sample) {
            let (mut quotients, mut remainders) = (Vec::new(), Vec::new());
            for (at, term) in flat.iter().enumerate() {
                let Some((quotient, remainder)) = divide(term, &stride).filter(|it| !it.1.has_product()) else {
                    continue 'strides;
                };
                // In `i * n + n - 1 - j` the second `n` belongs to the remainder.
                let mut carry = None;
                for times in [0, 1, -1] {
                    if carry.is_none()
                        && holds(self, at, (&remainder + &stride * times).within(Term::ZERO..=&stride - 1))?
                    {
                        carry = Some(times);
                    }
                }
                let Some(carry) = carry else { continue 'strides };
                quotients.push(quotient - carry);
                remainders.push(remainder + &stride * carry);
            }
            if let Some(outer) = self.split(quotients, holds)? {
                return Ok(Some(
                    outer.into_iter().zip(remainders).map(|(outer, last)| [outer, vec![last]].concat()).collect(),
                ));
            }
        }
        Ok(None)
    }
}

/// Gives a trace's variables the numbers and names that they have in a program.
pub struct Export<'v> {
    variables: &'v Variables,
    pub params: Vec<Var>,
    names: Names,
}

impl<'v> Export<'v> {
    pub fn new(variables: &'v Variables, mut params: Vec<Var>) -> Export<'v> {
        params.sort_unstable();
        params.dedup();
        let mut names = Names::default();
        params.iter().for_each(|var| drop(Export::unique(&mut names, &variables[*var].name)));
        Export { variables, params, names }
    }

    /// Adds a name, changed if the notation has another use for it.
    pub fn unique(names: &mut Names, name: &str) -> String {
        let mut name = match Names::new([format!("{name}_")]) {
            Ok(_) if !name.is_empty() => name.to_owned(),
            _ => format!("_{}", name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")),
        };
        while names.push(&name).is_err() {
            name.push('_');
        }
        name
    }

    fn var(&self, var: Var, iters: &[Var]) -> Term {
        let place = iters.iter().position(|it| *it == var).map(|at| self.params.len() + at);
        Var::at(place.unwrap_or_else(|| self.params.binary_search(&var).unwrap_or_default())).into()
    }

    pub fn terms(&self, terms: &[Term], iters: &[Var]) -> Vec<Term> {
        terms.iter().map(|term| term.substitute(|var| self.var(var, iters))).collect()
    }

    /// A statement with no references yet.
    pub fn statement(&self, name: String, iters: &[Var], domain: &Formula, order: &[Term]) -> Statement {
        let mut names = self.names.clone();
        let counters = iters.iter().map(|var| Export::unique(&mut names, &self.variables[*var].name)).collect();
        Statement {
            domain: domain.substitute(|var| self.var(var, iters)),
            order: self.terms(order, iters),
            ..Statement::new(name, counters)
        }
    }

    pub fn program(&self, context: &Formula, statements: Vec<Statement>) -> Program {
        Program::of(
            self.names.iter().map(String::from).collect(),
            context.substitute(|var| self.var(var, &[])),
            statements,
        )
    }
}
