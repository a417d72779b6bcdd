//! A system in any of the three notations, seen as a set of points.

use super::system::Problem;
use crate::json::Name;
use crate::options::Notation;
use anyhow::Result;
use omega::{Formula, IslSet, Relation, Solver, Stop, System, Var, smtlib};
use rustc_hash::FxHashMap;

/// Reading is outside a question's limits, so it gets few steps. They are the same in every command, since a proof names
/// the rows that reading leaves.
pub fn read_isl(text: &str) -> Result<IslSet, omega::Error> {
    IslSet::parse_within(text, 4_000_000)
}

/// A system whose unnamed variables are existential.
pub struct Set {
    pub name: Option<Name>,
    pub system: System,
    pub params: Vec<Var>,
    /// An isl set, with its tuples.
    pub relation: Option<Relation>,
}

impl Set {
    pub fn parse(text: &str, notation: Notation) -> Result<Set> {
        Ok(match notation {
            Notation::Isl => read_isl(text).map(|set| Set {
                name: None,
                system: set.system().clone(),
                params: set.params().to_vec(),
                relation: Some(Relation::from(&set)),
            })?,
            Notation::Smt2 => Set { name: None, system: smtlib::read(text)?, params: Vec::new(), relation: None },
            Notation::Json => {
                let (problem, mut system) = (Problem::parse(text)?, System::new());
                problem.lower(&mut system, true)?;
                Set { name: problem.file.name, system, params: Vec::new(), relation: None }
            }
        })
    }

    pub fn named(&self) -> impl Iterator<Item = (Var, &str)> {
        (0..).map(Var::at).zip(self.system.names().iter().map(String::as_str)).filter(|(_, name)| !name.is_empty())
    }

    /// The projection of a union of several spaces onto dimensions, which keeps the spaces apart.
    pub fn projected_by_space(&self, onto: &[&str]) -> Option<Relation> {
        let relation = self.relation.as_ref().filter(|relation| relation.parts().count() > 1)?;
        let keeps_dimension = onto.iter().any(|name| relation.params().all(|param| param != *name));
        keeps_dimension.then(|| relation.project(|name| onto.contains(&name)))
    }

    /// The set as a formula over its named variables alone.
    pub fn closed(&self, solver: &mut Solver) -> Result<Formula, Stop> {
        let named: Vec<Var> = self.named().map(|(var, _)| var).collect();
        if named.len() == self.system.var_count() {
            Ok(self.system.formula())
        } else {
            solver.project(&self.system, &named)
        }
    }

    /// The formula over the variables of `shared` that have the same names. Those that it lacks are added.
    pub fn over_names(&self, formula: &Formula, shared: &mut System) -> Formula {
        let known: FxHashMap<String, Var> = shared.names().iter().cloned().zip((0..).map(Var::at)).collect();
        let mut vars = vec![Var::at(0); self.system.var_count()];
        self.named()
            .for_each(|(var, name)| vars[var.index()] = known.get(name).copied().unwrap_or_else(|| shared.var(name)));
        formula.substitute(|var| vars[var.index()].into())
    }
}
