//! Certificates of formulas, and rays.

use super::answer::ProofStepFile;
use crate::json::{Number, Word, any_case};
use anyhow::{Context, Result, bail};
use omega::{Certificate, Definition, Inference, Law, Literal, Rounding, Term, Var};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Pairs of a variable and its coefficient, and a constant.
type Row = (Vec<(Word<u32>, Number)>, Number);

/// A gate's number from 1, or its negative for the negation.
type Literals = Vec<Word<Literal>>;

/// A proof that a formula has no integer point.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "Certificate")]
pub struct CertificateFile {
    /// How many variables are the problem's.
    vars: Word<u32>,
    definitions: Vec<DefinitionFile>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    laws: Vec<LawFile>,
    pub steps: Vec<InferenceFile>,
}

/// A gate or a new variable.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Definition")]
enum DefinitionFile {
    /// A gate: the row is zero or more.
    Holds(Row),
    /// A gate: all of these hold.
    All(Literals),
    /// A variable: the quotient, rounded down.
    Floor([Row; 2]),
    /// A variable: the quotient whose remainder is never negative.
    Div([Row; 2]),
    Max(Vec<Row>),
    Select(Word<Literal>, Row, Row),
    Product(Vec<Word<u32>>),
}

/// An instance of a law of products.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Law")]
enum LawFile {
    /// If both are zero or more, so is their product.
    Signs([Row; 2]),
    /// If the first is zero, so is the product.
    Zero([Row; 2]),
}

/// A clause, and why it holds.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Inference")]
pub enum InferenceFile {
    Given(Word<Literal>),
    Gate(Literals),
    /// With a proof that refutes the negations of the literals.
    Case(Literals, Vec<ProofStepFile>),
    /// With the earlier clauses that unit propagation uses, in order.
    Chain(Literals, Vec<Word<usize>>),
}
any_case!(strict CertificateFile);
any_case!(written CertificateFile);

fn number(var: &Var) -> Word<u32> {
    Word(var.index() as u32)
}

fn row(term: &Term) -> Row {
    (term.vars().iter().map(|(var, a)| (number(var), Number(a.clone()))).collect(), Number(term.constant().clone()))
}

fn var(number: &Word<u32>) -> Var {
    Var::at(number.0 as usize)
}

fn term((terms, constant): &Row) -> Term {
    Term::affine(terms.iter().map(|(number, a)| (var(number), &a.0)), &constant.0)
}

impl CertificateFile {
    pub fn of(certificate: &Certificate) -> Result<CertificateFile> {
        let definition = |definition: &Definition| {
            Ok(match definition {
                Definition::Holds(term) => DefinitionFile::Holds(row(term)),
                Definition::All(parts) => DefinitionFile::All(Word::list(parts)),
                Definition::Quotient(a, b, Rounding::Down) => DefinitionFile::Floor([a, b].map(row)),
                Definition::Quotient(a, b, Rounding::Euclid) => DefinitionFile::Div([a, b].map(row)),
                Definition::Max(options) => DefinitionFile::Max(options.iter().map(row).collect()),
                Definition::Select(condition, a, b) => DefinitionFile::Select(Word(*condition), row(a), row(b)),
                Definition::Product(factors) => DefinitionFile::Product(factors.iter().map(number).collect()),
                other => bail!("the format has no place for {other:?}"),
            })
        };
        let law = |law: &Law| match law {
            Law::Signs(p, q) => Ok(LawFile::Signs([p, q].map(row))),
            Law::Zero(p, q) => Ok(LawFile::Zero([p, q].map(row))),
            other => bail!("the format has no place for {other:?}"),
        };
        let step = |step: &Inference| match step {
            Inference::Given(literal) => Ok(InferenceFile::Given(Word(*literal))),
            Inference::Gate(clause) => Ok(InferenceFile::Gate(Word::list(clause))),
            Inference::Case(clause, proof) => Ok(InferenceFile::Case(Word::list(clause), ProofStepFile::list(proof))),
            Inference::Chain(clause, earlier) => Ok(InferenceFile::Chain(Word::list(clause), Word::list(earlier))),
            other => bail!("the format has no place for {other:?}"),
        };
        Ok(CertificateFile {
            vars: number(&Var::at(certificate.vars)),
            definitions: certificate.definitions.iter().map(definition).collect::<Result<_>>()?,
            laws: certificate.laws.iter().map(law).collect::<Result<_>>()?,
            steps: certificate.steps.iter().map(step).collect::<Result<_>>()?,
        })
    }

    pub fn read(&self) -> Result<Certificate> {
        let definition = |definition: &DefinitionFile| match definition {
            DefinitionFile::Holds(row) => Definition::Holds(term(row)),
            DefinitionFile::All(parts) => Definition::All(Word::values(parts)),
            DefinitionFile::Floor([a, b]) => Definition::Quotient(term(a), term(b), Rounding::Down),
            DefinitionFile::Div([a, b]) => Definition::Quotient(term(a), term(b), Rounding::Euclid),
            DefinitionFile::Max(options) => Definition::Max(options.iter().map(term).collect()),
            DefinitionFile::Select(condition, a, b) => Definition::Select(condition.0, term(a), term(b)),
            DefinitionFile::Product(factors) => Definition::Product(factors.iter().map(var).collect()),
        };
        let law = |law: &LawFile| match law {
            LawFile::Signs([p, q]) => Law::Signs(term(p), term(q)),
            LawFile::Zero([p, q]) => Law::Zero(term(p), term(q)),
        };
        let step = |(at, step): (usize, &InferenceFile)| {
            Ok(match step {
                InferenceFile::Given(literal) => Inference::Given(literal.0),
                InferenceFile::Gate(clause) => Inference::Gate(Word::values(clause)),
                InferenceFile::Case(clause, steps) => {
                    let proof = ProofStepFile::proof(steps).with_context(|| format!("Certificate.Steps[{at}]"))?;
                    Inference::Case(Word::values(clause), proof)
                }
                InferenceFile::Chain(clause, earlier) => Inference::Chain(Word::values(clause), Word::values(earlier)),
            })
        };
        let (definitions, laws) =
            (self.definitions.iter().map(definition).collect(), self.laws.iter().map(law).collect());
        let steps = self.steps.iter().enumerate().map(step).collect::<Result<_>>()?;
        Ok(Certificate::new(self.vars.0 as usize, definitions, laws, steps))
    }
}

/// Points `Start + t·Direction` that satisfy the problem for all large `t`, while the objective improves without end.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "Ray")]
pub struct RayFile {
    /// A value for each variable, in order.
    pub start: Vec<Number>,
    pub direction: Vec<Number>,
}
any_case!(strict RayFile);
any_case!(written RayFile);
