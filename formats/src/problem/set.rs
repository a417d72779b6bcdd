//! A system in any of the three notations, seen as a set of points.

use super::system::Problem;
use crate::json::Name;
use crate::options::Notation;
use crate::report::Report;
use anyhow::Result;
use omega::{Formula, IslSet, Relation, Solver, Stop, System, Var, smtlib};
use rustc_hash::FxHashMap;

/// Reading has steps of its own, so they are few. They are the same in every command, since a proof names the rows that
/// reading leaves.
const READING_STEPS: u64 = 4_000_000;

/// What a variable of a JSON system is called if its name is empty, since one with no name would be existential.
pub const EMPTY_NAME: &str = "\"\"";

pub fn read_isl(text: &str, solver: &mut Solver) -> Result<IslSet, omega::Error> {
    IslSet::parse_with(text, READING_STEPS, solver)
}

/// Whether a relation is more than one plain list of dimensions.
pub fn has_tuples(relation: &Relation) -> bool {
    let mut spaces = relation.parts().map(|(space, ..)| space);
    !matches!((spaces.next(), spaces.next()), (Some([tuple]), None) if tuple.name().is_empty() && tuple.inner().is_empty())
}

/// A script stands for what it asks at its first check. This says so if it goes on to assert or to ask more.
pub fn note_unread(text: &str, notation: Notation, report: &mut Report) {
    if notation == Notation::Smt2 && smtlib::goes_on(text) {
        report.note("note: the script is read only up to its first check");
    }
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
    pub fn parse(text: &str, notation: Notation, solver: &mut Solver) -> Result<Set> {
        Ok(match notation {
            Notation::Isl => read_isl(text, solver).map(|set| Set {
                name: None,
                system: set.system().clone(),
                params: set.params().to_vec(),
                relation: Some(Relation::from(&set)),
            })?,
            Notation::Smt2 => Set::of(smtlib::read(text)?),
            Notation::Json => {
                let mut problem = Problem::parse(text)?;
                Set { name: problem.file.name.take(), ..Set::of(problem.named_system()?) }
            }
        })
    }

    pub fn of(system: System) -> Set {
        Set { name: None, system, params: Vec::new(), relation: None }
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
