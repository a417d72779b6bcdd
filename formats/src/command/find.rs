//! Solves one system, with the evidence that was asked for.

use crate::json::{Number, Word};
use crate::options::Options;
use crate::problem::system::Objective;
use crate::result::answer::{Answer, ProofStepFile, Satisfiable};
use crate::result::certificate::{CertificateFile, RayFile};
use anyhow::Result;
use omega::{Certificate, Evidence, Int, Optimum, Outcome, Proof, Ray, Solver, Stop, System};
use serde_json::value::to_raw_value;

pub struct Found {
    pub outcome: Outcome,
    /// The best value if one was asked for and there is a point; then `None` inside means unbounded.
    optimum: Option<Option<Int>>,
    proof: Option<Proof>,
    certificate: Option<Certificate>,
    ray: Option<Ray>,
    /// Why an answer lacks the evidence that was asked for.
    lack: Option<Stop>,
}

impl From<Outcome> for Found {
    fn from(outcome: Outcome) -> Found {
        Found { outcome, optimum: None, proof: None, certificate: None, ray: None, lack: None }
    }
}

/// How much is wanted beside the answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Nothing,
    /// The rows that clash, if the limits allow.
    Core,
    /// The evidence, or why there is none. A proof is enough for a problem that was written as rows alone: its facts need
    /// no reader to number them.
    Evidence {
        is_bare: bool,
    },
}

impl Wanted {
    pub fn of(options: &Options, is_bare: bool) -> Wanted {
        match (options.proof, options.wants_text()) {
            (true, _) => Wanted::Evidence { is_bare },
            (false, true) => Wanted::Core,
            (false, false) => Wanted::Nothing,
        }
    }
}

pub fn find(solver: &mut Solver, system: &System, objective: Option<&Objective>, wanted: Wanted) -> Found {
    let (prove, is_bare) = (matches!(wanted, Wanted::Evidence { .. }), wanted == Wanted::Evidence { is_bare: true });
    solver.question(|solver| {
        let mut found = match objective.map(|objective| objective.best(system, solver)) {
            Some(Optimum::Attained(value, model)) => Found { optimum: Some(Some(value)), ..Outcome::Sat(model).into() },
            Some(Optimum::Unbounded(model)) => Found { optimum: Some(None), ..Outcome::Sat(model).into() },
            Some(Optimum::Unknown(stop)) => Outcome::Unknown(stop).into(),
            Some(Optimum::Unsat) => Outcome::Unsat.into(),
            None => solver.solve(system).into(),
        };
        if found.outcome == Outcome::Unsat && wanted != Wanted::Nothing {
            let mut rows = System::new();
            (0..system.var_count()).for_each(|_| _ = rows.fresh());
            system.rows().for_each(|row| rows.require(row));
            let certified = solver.prove(&rows);
            found.proof = certified.proof().cloned();
            match (certified.outcome(), prove) {
                (unverified @ Outcome::Unknown(Stop::Unverified), true) => return unverified.clone().into(),
                (Outcome::Unknown(stop), true) => return Found { lack: Some(*stop), ..found },
                _ => {}
            }
        }
        let evidence = match (objective, &found.optimum) {
            _ if !prove || found.proof.is_some() && is_bare => return found,
            (_, None) if found.outcome == Outcome::Unsat => solver.certify(system),
            (_, None) | (None, _) => return found,
            (Some(objective), Some(None)) => solver.certify_minimum(system, objective.lowest().0),
            (Some(objective), Some(Some(best))) => {
                let ((term, sign), mut better) = (objective.lowest(), system.clone());
                better.require(term.less_than(best * sign));
                solver.certify(&better)
            }
        };
        match evidence {
            Evidence::Unsat(certificate) => found.certificate = Some(certificate),
            Evidence::Unbounded(_, ray) => found.ray = Some(ray),
            Evidence::Unknown(stop) if stop != Stop::Unverified => found.lack = Some(stop),
            _ => found = Outcome::Unknown(Stop::Unverified).into(),
        }
        found
    })
}

impl Found {
    /// `vars` names the variables of a model. The solver is the one that has just found this.
    pub fn answer(self, options: &Options, solver: &Solver, system: &System, vars: Vec<String>) -> Result<Answer> {
        let reason = |stop| options.explain(stop, solver, if vars.is_empty() { system.names() } else { &vars });
        let lack =
            |stop| if stop == Stop::Quantifier { reason(stop) } else { format!("no certificate: {}", reason(stop)) };
        let mut answer = Answer {
            certificate: self.certificate.as_ref().map(CertificateFile::of).transpose()?,
            ray: self
                .ray
                .map(|ray| RayFile { start: Number::list(&ray.start), direction: Number::list(&ray.direction) }),
            reason: self.lack.map(lack),
            ..Answer::default()
        };
        match self.outcome {
            Outcome::Sat(model) => {
                answer.status = Satisfiable::Sat;
                answer.model = Some(vars.into_iter().zip(model.values().iter().cloned().map(Number)).collect());
                answer.optimum = self
                    .optimum
                    .map(|best| best.map_or(to_raw_value("unbounded"), |n| to_raw_value(&Number(n))))
                    .transpose()?;
            }
            Outcome::Unsat => {
                answer.status = Satisfiable::Unsat;
                answer.core = self.proof.as_ref().map(|proof| Word::list(&proof.core(system)));
                answer.proof = self.proof.as_ref().filter(|_| options.proof).map(ProofStepFile::list);
            }
            Outcome::Unknown(stop) => answer.reason = Some(reason(stop)),
        }
        Ok(answer)
    }
}
