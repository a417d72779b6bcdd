//! Decides a question with products, on a linear solver.
//!
//! For `p = row·S` and `p' = row'·S`, the facts `row = row' → p = p'` and `row > row' → p >= p' + S` already
//! separate `p + col` from `p' + col'` when both columns are below `S`. Such facts only add solutions, so "no"
//! is final. "Yes" counts once every product is exact, which fixing one factor of each brings about.

use crate::Doubt;
use crate::encode::{Encoding, Product};
use omega::{Formula, Int, Model, Solver, System, Term, Var};

/// The most values on which a factor is split.
const FEW: usize = 16;
/// Parameters are tried from 0 to one less than this, in at most so many combinations.
const SMALL: usize = 9;
const COMBINATIONS: usize = 1000;
/// The most instances whose pids are enumerated.
const INSTANCES: i64 = 32;
/// How deep splits may nest.
const MAX_SPLITS: usize = 200;

/// A point, or that there is none, or why neither is known.
pub(crate) type Answer = Result<Option<Model>, Doubt>;

struct Search<'s> {
    system: &'s mut System,
    solver: &'s mut Solver,
    products: &'s [Product],
    divisors: &'s [Term],
    /// The factors that have a fixed value here.
    fixed: Vec<&'s Term>,
}

impl Encoding<'_> {
    /// Whether the question has no point even with the products only related by the mixed-radix facts.
    pub fn is_refuted(&mut self, solver: &mut Solver) -> Result<bool, Doubt> {
        self.relax(solver)?;
        Ok(solver.solve(&self.system).decided()?.is_none())
    }

    fn relax(&mut self, solver: &mut Solver) -> Result<(), Doubt> {
        self.finish();
        for (at, Product { value, factors: [digit, radix] }) in self.products.iter().enumerate() {
            let alike = self.products[..at].iter().filter(|other| other.factors[1] == *radix);
            for (other_value, other_digit) in
                alike.map(|other| (Term::from(other.value), &other.factors[0])).chain([(Term::ZERO, &Term::ZERO)])
            {
                solver.spend(1000)?;
                let (digits, values) = (digit - other_digit, *value - other_value);
                self.system.require(digits.equals(0).implies(values.equals(0)));
                for sign in [1, -1] {
                    self.system.require(
                        radix.at_least(0).and((&digits * sign).at_least(1)).implies((&values * sign).at_least(radix)),
                    );
                }
            }
        }
        Ok(())
    }

    pub fn decide(&mut self, solver: &mut Solver) -> Answer {
        let sizes: Option<Vec<i64>> =
            self.extents.iter().map(|extent| extent.as_constant()?.to_i64().filter(|n| *n <= INSTANCES)).collect();
        let is_small =
            sizes.as_ref().is_some_and(|sizes| sizes.iter().product::<i64>() <= INSTANCES) && !self.products.is_empty();
        let pids: Vec<_> = self
            .copies()
            .into_iter()
            .filter(|_| is_small)
            .flat_map(|copy| self.pids(copy).into_iter().zip(sizes.iter().flatten().copied()))
            .collect();
        self.relax(solver)?;
        let in_products: Vec<Var> =
            self.products.iter().flat_map(|product| &product.factors).flat_map(Term::variables).collect();
        let params: Vec<Var> = self.param_vars().into_iter().filter(|param| in_products.contains(param)).collect();
        let mut search = Search {
            system: &mut self.system,
            solver,
            products: &self.products,
            divisors: &self.divisors,
            fixed: Vec::new(),
        };
        let answer = search.split();
        if answer != Err(Doubt::Nonlinear) {
            return answer;
        }
        match search.small_params(&params)? {
            None if is_small => search.enumerate(&pids),
            None => Err(Doubt::Nonlinear),
            found => Ok(found),
        }
    }
}

/// The first point among some cases. One open case leaves them all open, unless another has a point.
fn any_case(answers: impl Iterator<Item = Answer>) -> Answer {
    let mut verdict = Ok(None);
    for answer in answers {
        match answer {
            Ok(None) => {}
            Err(Doubt::Nonlinear) => verdict = answer,
            decisive => return decisive,
        }
    }
    verdict
}

impl<'s> Search<'s> {
    fn within<T>(&mut self, case: Formula, work: impl FnOnce(&mut Self) -> T) -> T {
        self.system.push();
        self.system.require(case);
        let result = work(self);
        self.system.pop();
        result
    }

    fn solve(&mut self) -> Answer {
        Ok(self.solver.solve(self.system).decided()?)
    }

    fn is_exact(product: &Product, model: &Model) -> bool {
        let [a, b] = product.factors.each_ref().map(|factor| factor.evaluate(model.values()));
        a.zip(b).is_some_and(|(a, b)| a * b == model[product.value])
    }

    fn positive_divisors(&self) -> Formula {
        Formula::all(self.divisors.iter().map(|divisor| divisor.at_least(1)))
    }

    /// That a factor has a value, which makes its products linear.
    fn fixing(&self, factor: &Term, value: &Int) -> Formula {
        let linear = self.products.iter().filter_map(|product| {
            let side = product.factors.iter().position(|other| other == factor)?;
            Some(product.value.equals(&product.factors[1 - side] * value))
        });
        Formula::all(linear.chain([factor.equals(value)]))
    }

    /// Splits on factors that have few values, until a point is exact or none is left.
    fn split(&mut self) -> Answer {
        let Some(model) = self.solve()? else { return Ok(None) };
        let (exact, inexact): (Vec<&Product>, Vec<_>) =
            self.products.iter().partition(|product| Self::is_exact(product, &model));
        if inexact.is_empty() && self.positive_divisors().evaluate(model.values()) == Some(true) {
            return Ok(Some(model));
        }
        // Keeping this point's second factors often leaves an exact point nearby.
        let kept = self.products.iter().filter_map(|product| {
            Some(self.fixing(&product.factors[1], &product.factors[1].evaluate(model.values())?))
        });
        if let Some(model) = self.within(Formula::all(kept).and(self.positive_divisors()), Self::solve)? {
            return Ok(Some(model));
        }
        let open: Vec<&Product> = inexact
            .into_iter()
            .chain(exact)
            .filter(|product| !product.factors.iter().any(|factor| self.fixed.contains(&factor)))
            .collect();
        let mut tried = Vec::new();
        for factor in open
            .into_iter()
            .flat_map(|product| product.factors.iter().rev())
            .filter(|_| self.fixed.len() < MAX_SPLITS)
            .collect::<Vec<_>>()
        {
            if !tried.contains(&factor)
                && let Some(values) = self.few_values(factor)?
            {
                self.fixed.push(factor);
                let answer = any_case(values.iter().map(|value| self.within(self.fixing(factor, value), Self::split)));
                self.fixed.pop();
                return answer;
            }
            tried.push(factor);
        }
        Err(Doubt::Nonlinear)
    }

    fn few_values(&mut self, factor: &Term) -> Result<Option<Vec<Int>>, Doubt> {
        let mut values: Vec<Int> = Vec::new();
        while values.len() <= FEW {
            let Some(model) =
                self.within(Formula::all(values.iter().map(|value| factor.differs_from(value))), Self::solve)?
            else {
                return Ok(Some(values));
            };
            values.push(factor.evaluate(model.values()).ok_or(omega::Stop::Depth)?);
        }
        Ok(None)
    }

    /// A point at small values of the parameters. Finding none proves nothing.
    fn small_params(&mut self, params: &[Var]) -> Answer {
        let count = if params.is_empty() { 0 } else { SMALL.saturating_pow(params.len() as u32).min(COMBINATIONS) };
        let cases = (0..count).map(|mut digits| {
            Formula::all(
                params.iter().map(|param| (param.equals(digits % SMALL), digits /= SMALL).0).collect::<Vec<_>>(),
            )
        });
        match any_case(cases.map(|case| self.within(case, Self::split))) {
            Err(Doubt::Nonlinear) => Ok(None),
            answer => answer,
        }
    }

    /// Tries every value of each pid, which comes with its extent.
    fn enumerate(&mut self, pids: &[(Term, i64)]) -> Answer {
        let [(pid, extent), rest @ ..] = pids else { return self.split() };
        if self.solve()?.is_none() {
            return Ok(None);
        }
        any_case((0..*extent).map(|value| self.within(pid.equals(value), |search| search.enumerate(rest))))
    }
}
