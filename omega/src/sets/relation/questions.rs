//! What takes a solver: finding a point of a relation, and writing it plainly.
//!
//! `{ A[i] : i < 8; B[i] : i < 8 }` is no subset of `{ A[i] : i < 9 }`, because their difference has the point `B[0]`.

use super::{Part, Relation, Space, space};
use crate::{Formula, Int, Solver, Stop, System, Var};
use std::fmt::{self, Display, Formatter};

/// A point of a [`Relation`]. It prints as its tuples, such as `S[3] -> A[4]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Point {
    space: Space,
    params: Vec<(String, Int)>,
    dimensions: Vec<(String, Int)>,
}

impl Point {
    /// The name and value of each parameter.
    pub fn params(&self) -> &[(String, Int)] {
        &self.params
    }

    /// The name and value of each dimension, from left to right.
    pub fn dimensions(&self) -> &[(String, Int)] {
        &self.dimensions
    }
}

impl Display for Point {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        space::write(f, &self.space, &mut self.dimensions.iter().map(|(_, value)| value))
    }
}

impl Relation {
    /// A point for some values of the parameters, if there is one.
    pub fn sample(&self, solver: &mut Solver) -> Result<Option<Point>, Stop> {
        solver.question(|solver| {
            for (space, part) in &self.parts {
                let system = self.system(part);
                if let Some(model) = solver.solve(&system).decided()? {
                    let mut params = Vec::from_iter(system.names().iter().cloned().zip(model.values().iter().cloned()));
                    let dimensions = params.split_off(self.params.len());
                    return Ok(Some(Point { space: space.clone(), params, dimensions }));
                }
            }
            Ok(None)
        })
    }

    /// Whether it has no point, whatever the parameters.
    pub fn is_empty(&self, solver: &mut Solver) -> Result<bool, Stop> {
        self.sample(solver).map(|point| point.is_none())
    }

    /// Whether each of its points is in the other, whatever the parameters.
    pub fn is_subset(&self, other: &Relation, solver: &mut Solver) -> Result<bool, Stop> {
        self.difference(other).is_empty(solver)
    }

    /// Whether the two have the same points, whatever the parameters.
    pub fn is_equal(&self, other: &Relation, solver: &mut Solver) -> Result<bool, Stop> {
        solver.question(|solver| Ok(self.is_subset(other, solver)? && other.is_subset(self, solver)?))
    }

    /// The same points, as pieces from which no constraint or piece can be dropped. A relation keeps the operations that
    /// made it and every question works through them, so simplify one that is used many times.
    pub fn simplified(&self, solver: &mut Solver) -> Result<Relation, Stop> {
        solver.question(|solver| {
            let mut parts = Vec::new();
            for (space, part) in &self.parts {
                let all = Vec::from_iter((0..self.params.len() + part.names.len()).map(Var::at));
                match solver.project(&System::from(&part.condition), &all)? {
                    Formula::Const(false) => {}
                    condition => parts.push((space.clone(), Part { names: part.names.clone(), condition })),
                }
            }
            Ok(Relation::of(&self.params, parts))
        })
    }

    /// The [simplified](Self::simplified) relation in isl's notation, which has no products.
    pub fn to_isl(&self, solver: &mut Solver) -> Result<String, Stop> {
        let plain = self.simplified(solver)?;
        if plain.parts.values().any(|part| part.condition.has_product()) {
            return Err(Stop::Product);
        }
        Ok(fmt::from_fn(|f| plain.write(f)).to_string())
    }

    fn write(&self, f: &mut Formatter) -> fmt::Result {
        if !self.params.is_empty() {
            f.write_str("[")?;
            space::write_list(f, self.params())?;
            f.write_str("] -> ")?;
        }
        f.write_str("{")?;
        for (at, (space, part)) in self.parts.iter().enumerate() {
            let names = self.names(part, Relation::is_name);
            f.write_str(if at > 0 { "; " } else { " " })?;
            space::write(f, space, &mut names[self.params.len()..].iter())?;
            if space.is_empty() || part.condition != Formula::Const(true) {
                write!(f, " : {}", part.condition.named(&names))?;
            }
        }
        f.write_str(" }")
    }

    fn system(&self, part: &Part) -> System {
        let mut system = System::new();
        self.names(part, |_| true).into_iter().for_each(|name| _ = system.var(name));
        system.require(part.condition.clone());
        system
    }

    /// The parameters, then the dimensions. One whose name is unfit is called `_k`, and one whose name is taken gets primes.
    fn names(&self, part: &Part, is_fit: impl Fn(&str) -> bool) -> Vec<String> {
        let mut names = self.params.clone();
        for (at, name) in part.names.iter().enumerate() {
            let mut name = if is_fit(name) { name.clone() } else { format!("_{at}") };
            while !names.insert(name.clone()) {
                name.push('\'');
            }
        }
        names.into_iter().collect()
    }
}
