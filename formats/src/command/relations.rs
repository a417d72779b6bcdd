//! `deps --relations`.

use crate::options::{Basis, Options};
use crate::report::{Report, Status};
use crate::result::relations::{PrivateFile, RelationsFile};
use crate::stats::timed;
use anyhow::Result;
use legality::{Kind, Prepared, Private, Program};
use omega::{Relation, Solver, Stop};

/// The relations that a result has, in the order of [`RelationsFile::texts`], and the private arrays.
pub type Found = ([Option<Relation>; 4], Vec<PrivateFile>);

pub fn find(basis: Basis, prepared: &Prepared, solver: &mut Solver) -> Result<Found, Stop> {
    let mut checker = prepared.checker_with(solver);
    let dataflow = checker.dataflow()?;
    let [flow, anti, output] = match basis {
        Basis::Value => [Some(dataflow.flow), None, None],
        Basis::Memory => {
            [checker.relation(Kind::Flow)?, checker.relation(Kind::Anti)?, checker.relation(Kind::Output)?].map(Some)
        }
    };
    let entry = |Private { array, name, position, statements, is_read_later, .. }| PrivateFile {
        array,
        r#loop: name,
        position,
        statements: statements.iter().map(|at| prepared.program().statements()[*at].name().into()).collect(),
        read_later: is_read_later,
    };
    Ok(([flow, anti, output, Some(dataflow.unwritten)], dataflow.private.into_iter().map(entry).collect()))
}

pub fn relations(
    options: &Options,
    basis: Basis,
    program: &Program,
    solver: &mut Solver,
    report: &mut Report,
) -> Result<RelationsFile> {
    let write = |prepared: &Prepared, solver: &mut Solver| {
        let (relations, private) = find(basis, prepared, solver)?;
        let [flow, anti, output, unwritten] = relations.map(|it| it.map(|it| it.to_isl(solver)).transpose());
        Ok::<_, Stop>(RelationsFile {
            flow: flow?,
            anti: anti?,
            output: output?,
            unwritten: unwritten?,
            private: Some(private),
            ..RelationsFile::new(basis)
        })
    };
    let (found, stats) = timed(options, solver, |solver| {
        solver.question(|solver| program.prepare_with(solver).map(|prepared| write(&prepared, solver)))
    });
    let file = found?.unwrap_or_else(|stop| {
        report.raise(Status::Undecided);
        RelationsFile { reason: Some(options.reason(stop)), ..RelationsFile::new(basis) }
    });
    Ok(RelationsFile { stats, ..file })
}
