//! Integer systems.

use crate::json::{self, Matrix, Name, Number, Text, Version, any_case};
use anyhow::{Context, Result, bail};
use omega::{Formula, Int, Names, Optimum, Solver, System, Term};
use rustc_hash::{FxBuildHasher, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use std::hash::BuildHasher;

/// Constraints on integer variables.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "System")]
pub struct SystemFile {
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    schema: Option<String>,
    #[serde(rename = "Version", skip_serializing)]
    _version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Name>,
    /// The variables, which range over all integers.
    pub vars: Vec<String>,
    /// Rows `[a1, …, an, c]` that mean `a1·x1 + … + an·xn + c = 0`.
    #[serde(default, deserialize_with = "list")]
    eq: Matrix<Number>,
    /// Rows that mean `… >= 0`.
    #[serde(default, deserialize_with = "list")]
    ge: Matrix<Number>,
    /// Conditions, such as `0 <= 2x + y < 7`.
    #[serde(default, deserialize_with = "list", skip_serializing_if = "Vec::is_empty")]
    constraints: Vec<Text>,
    /// A term whose least value is wanted.
    #[serde(skip_serializing_if = "Option::is_none")]
    minimize: Option<Text>,
    /// A term whose greatest value is wanted.
    #[serde(skip_serializing_if = "Option::is_none")]
    maximize: Option<Text>,
}
any_case!(written SystemFile);
any_case!(strict SystemFile);

/// Go and others write an empty list as `null`.
pub fn list<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

#[derive(Clone, Debug)]
pub enum Objective {
    Least(Term),
    Greatest(Term),
}

impl Objective {
    /// The term whose least value is wanted, and the sign that makes that value the optimum.
    pub fn lowest(&self) -> (Term, Int) {
        match self {
            Objective::Least(term) => (term.clone(), 1.into()),
            Objective::Greatest(term) => (-term, (-1).into()),
        }
    }

    pub fn best(&self, system: &System, solver: &mut Solver) -> Optimum {
        match self {
            Objective::Least(term) => solver.minimize(system, term),
            Objective::Greatest(term) => solver.maximize(system, term),
        }
    }
}

/// A file with its expressions parsed.
pub struct Problem {
    pub file: SystemFile,
    constraints: Vec<Formula>,
    pub objective: Option<Objective>,
}

impl Problem {
    pub fn parse(text: &str) -> Result<Problem> {
        match Split::read(text) {
            Some(split) => Problem::new(split.joined()),
            None => Problem::new(json::parse(text)?),
        }
    }

    pub fn new(file: SystemFile) -> Result<Problem> {
        if file.constraints.is_empty() && file.minimize.is_none() && file.maximize.is_none() {
            return Ok(Problem { file, constraints: Vec::new(), objective: None });
        }
        let names = Names::new(&file.vars).context("Vars")?;
        let parse =
            |(at, text): (usize, &Text)| Formula::parse(&text.0, &names).with_context(|| format!("Constraints[{at}]"));
        let constraints = file.constraints.iter().enumerate().map(parse).collect::<Result<_>>()?;
        let objective = match (&file.minimize, &file.maximize) {
            (Some(_), Some(_)) => bail!("give `Minimize` or `Maximize`, not both"),
            (Some(term), None) => Some(Objective::Least(Term::parse(&term.0, &names).context("Minimize")?)),
            (None, Some(term)) => Some(Objective::Greatest(Term::parse(&term.0, &names).context("Maximize")?)),
            (None, None) => None,
        };
        Ok(Problem { file, constraints, objective })
    }

    /// The system, with a name for every variable.
    pub fn named_system(&mut self) -> Result<System> {
        self.file.vars.iter_mut().filter(|name| name.is_empty()).for_each(|name| *name = super::set::EMPTY_NAME.into());
        let mut system = System::new();
        self.lower(&mut system, true).map(|()| system)
    }

    /// Validates the problem, and makes `system` hold it. Names cost time, and only logs and text need them.
    pub fn lower(&self, system: &mut System, named: bool) -> Result<()> {
        let SystemFile { vars, eq, ge, .. } = &self.file;
        if let Some(name) = repeated(vars) {
            bail!("Vars: the name `{name}` is declared twice");
        }
        system.clear();
        for name in vars {
            if named {
                system.var(name);
            } else {
                system.fresh();
            }
        }
        for (at, row) in eq.rows().enumerate() {
            system.push_eq(row).with_context(|| format!("Eq[{at}]"))?;
        }
        for (at, row) in ge.rows().enumerate() {
            system.push_ge(row).with_context(|| format!("Ge[{at}]"))?;
        }
        for constraint in &self.constraints {
            system.require(constraint.clone());
        }
        Ok(())
    }

    /// Whether all its constraints are written as rows.
    pub fn is_bare(&self) -> bool {
        self.constraints.is_empty()
    }

    /// Where each row of the lowered system comes from.
    pub fn origins(&self) -> Vec<String> {
        let listed = |key: &str, matrix: &Matrix<Number>| {
            (0..matrix.rows().len()).map(|at| format!("{key}[{at}]")).collect::<Vec<_>>()
        };
        let mut origins = [listed("Eq", &self.file.eq), listed("Ge", &self.file.ge)];
        for (at, constraint) in self.constraints.iter().enumerate() {
            let mut alone = System::new();
            alone.require(constraint.clone());
            for row in alone.rows() {
                origins[usize::from(matches!(row, Formula::Ge(_)))].push(format!("Constraints[{at}]"));
            }
        }
        origins.concat()
    }
}

/// A file whose rows are plain 64-bit numbers, as nearly all are, with those held apart.
pub struct Split {
    pub file: SystemFile,
    /// The equalities and the inequalities.
    matrices: [Matrix<i64>; 2],
}

impl Split {
    pub fn read(text: &str) -> Option<Split> {
        let (rest, mut cut) = json::cut_matrices(text)?;
        let mut file: SystemFile = serde_json::from_str(&rest).ok()?;
        // Any rows that are left hold just the number of their matrix.
        let mut take = |rows: &mut Matrix<Number>| match std::mem::take(rows).flat(1)? {
            [] => Some(Matrix::default()),
            [number, ..] => cut.get_mut(usize::try_from(number.0.to_i64()?).ok()?).map(std::mem::take),
        };
        let matrices = [take(&mut file.eq)?, take(&mut file.ge)?];
        Some(Split { file, matrices })
    }

    /// The equalities and the inequalities, if the file is valid and has nothing else.
    pub fn matrices(&self) -> Option<[&[i64]; 2]> {
        let (Split { file, matrices: [eq, ge] }, width) = (self, self.file.vars.len() + 1);
        let is_bare = file.constraints.is_empty() && file.minimize.is_none() && file.maximize.is_none();
        Some([eq.flat(width)?, ge.flat(width)?]).filter(|_| is_bare && repeated(&file.vars).is_none())
    }

    pub fn joined(self) -> SystemFile {
        let [eq, ge] = self.matrices.map(|matrix| matrix.map(|cell| Number(cell.into())));
        SystemFile { eq, ge, ..self.file }
    }
}

fn repeated(names: &[String]) -> Option<&String> {
    // Building a set costs a tenth of a small solve. Names whose hashes all differ need none.
    let mut hashes = [0_u64; 32];
    let is_new = |name: &String| {
        let hash = FxBuildHasher.hash_one(name.as_bytes()) as usize;
        let (word, bit) = (&mut hashes[hash / 64 % 32], 1 << (hash % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    };
    if names.iter().all(is_new) {
        return None;
    }
    let mut seen = FxHashSet::with_capacity_and_hasher(names.len(), Default::default());
    names.iter().find(|name| !seen.insert(name.as_str()))
}

impl SystemFile {
    pub fn of(name: Option<Name>, system: &System) -> SystemFile {
        let text = |condition: &Formula| Text(condition.named(system.names()).to_string());
        let (vars, constraints) = (system.names().to_vec(), system.conditions().iter().map(text).collect());
        let mut file = SystemFile {
            schema: None,
            _version: None,
            name,
            vars,
            eq: Matrix::default(),
            ge: Matrix::default(),
            constraints,
            minimize: None,
            maximize: None,
        };
        for row in system.rows() {
            let (Formula::Eq(term) | Formula::Ge(term)) = &row else { continue };
            let numbers =
                (0..system.var_count()).map(|at| term.coefficient(omega::Var::at(at))).chain([term.constant().clone()]);
            if matches!(row, Formula::Eq(_)) { &mut file.eq } else { &mut file.ge }.push(numbers.map(Number));
        }
        file
    }
}
