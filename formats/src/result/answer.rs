//! The result of `solve`: an answer, and its model or proof.

use super::certificate::{CertificateFile, RayFile};
use crate::json::{Name, Number, Pairs, Version, Word, any_case};
use crate::stats::Stats;
use anyhow::{Result, bail};
use omega::{Proof, ProofStep};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Satisfiable {
    Sat,
    Unsat,
    #[default]
    Unknown,
}

/// Whether a system has an integer point.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase")]
#[schemars(!remote, rename = "SolveResult")]
pub struct Answer {
    #[serde(rename = "Version", skip_serializing)]
    pub _version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Name>,
    pub status: Satisfiable,
    /// A value for each variable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<Pairs<Number>>,
    /// The best value, or "unbounded".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub optimum: Option<Box<serde_json::value::RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Vec<ProofStepFile>>,
    /// That the problem has no point, or none that is better than the optimum.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub certificate: Option<CertificateFile>,
    /// That there is no optimum.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ray: Option<RayFile>,
    /// The rows that the proof uses, numbered as its facts are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub core: Option<Vec<Word<usize>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stats: Option<Stats>,
}
any_case!(open Answer);

/// One step of a proof. It has exactly one of the keys.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "ProofStep")]
pub struct ProofStepFile {
    /// Facts and their multipliers.
    #[serde(skip_serializing_if = "Option::is_none")]
    sum: Option<Vec<(Word<usize>, Number)>>,
    /// A row that opens a case.
    #[serde(skip_serializing_if = "Option::is_none")]
    assume: Option<Vec<Number>>,
}
any_case!(strict ProofStepFile);
any_case!(written Answer, ProofStepFile);

impl ProofStepFile {
    pub fn list(proof: &Proof) -> Vec<ProofStepFile> {
        let step = |step: &ProofStep| match step {
            ProofStep::Sum(addends) => ProofStepFile {
                sum: Some(addends.iter().map(|(fact, by)| (Word(*fact), Number(by.clone()))).collect()),
                assume: None,
            },
            ProofStep::Assume(row) => ProofStepFile { sum: None, assume: Some(Number::list(row)) },
        };
        proof.steps().iter().map(step).collect()
    }

    pub fn proof(steps: &[ProofStepFile]) -> Result<Proof> {
        let step = |(at, step): (usize, &ProofStepFile)| match (&step.sum, &step.assume) {
            (Some(addends), None) => {
                Ok(ProofStep::Sum(addends.iter().map(|(fact, by)| (fact.0, by.0.clone())).collect()))
            }
            (None, Some(row)) => Ok(ProofStep::Assume(Number::values(row))),
            _ => bail!("Proof[{at}]: a step has either `Sum` or `Assume`"),
        };
        steps.iter().enumerate().map(step).collect::<Result<_>>().map(Proof::new)
    }
}
