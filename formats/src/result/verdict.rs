//! The results of `check`: verdicts, witnesses and certificates.

use super::answer::ProofStepFile;
use super::certificate::CertificateFile;
use crate::json::{Name, Number, Pairs, Version, any_case};
use crate::problem::schedule::PlanFile;
use crate::stats::Stats;
use anyhow::{Result, anyhow, bail};
use legality::{Breach, Disjunct, Instance, Program, Refutation, Site, Witness};
use omega::Int;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The value of `Method`.
pub const METHOD: &str = "omega";

/// The verdict on one schedule.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase")]
#[schemars(!remote, rename = "Verdict")]
pub struct VerdictFile {
    #[serde(rename = "Version", skip_serializing)]
    pub _version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Name>,
    /// `null` means undecided.
    #[serde(deserialize_with = "Option::deserialize")]
    pub legal: Option<bool>,
    #[schemars(required)]
    pub method: Option<String>,
    /// Whether plain evaluation confirmed the witness or the proofs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verified: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub witness: Option<WitnessFile>,
    /// With `--all`, one for each broken pair of accesses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub witnesses: Option<Vec<WitnessFile>>,
    /// For a legal schedule tree, whether each member that it calls coincident is. `null` means undecided.
    #[serde(default, deserialize_with = "stated", skip_serializing_if = "Option::is_none")]
    pub coincident_holds: Option<Option<bool>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coincident_witness: Option<ClaimFile>,
    /// The same for the bands that it calls permutable.
    #[serde(default, deserialize_with = "stated", skip_serializing_if = "Option::is_none")]
    pub permutable_holds: Option<Option<bool>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permutable_witness: Option<ClaimFile>,
    /// What a tree's context assumes of the parameters. The other keys say nothing of other values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// The declared reductions whose updates a legal schedule, or a true claim, reorders.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reductions: Option<Vec<String>>,
    /// The legal tiling, or the order that a list of steps produces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<PlanFile>,
    /// With `--find-legal`, a legal schedule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<PlanFile>,
    /// With `--conditions`, the condition on the parameters under which the schedule is legal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conditions: Option<String>,
    /// With `--brute`, the exhaustive check's verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brute: Option<bool>,
    /// With `--proof`, the certificate of a legal verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proofs: Option<Vec<RefutationFile>>,
    /// Why the verdict, or something asked for beside it, is missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stats: Option<Stats>,
}

/// Tells `null` from a missing key.
fn stated<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Option<bool>>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

/// A dependence that refutes a band's claim. Its keys end with the member's value.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase")]
#[schemars(!remote, rename = "Claim")]
pub struct ClaimFile {
    /// The band, counted from 0 in the order of the text.
    pub band: usize,
    pub member: usize,
    pub witness: WitnessFile,
}

/// The verdicts on a list of schedules.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase")]
#[schemars(!remote, rename = "Verdicts")]
pub struct VerdictList {
    #[serde(rename = "Version", skip_serializing)]
    pub _version: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Name>,
    pub results: Vec<VerdictFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stats: Option<Stats>,
}

/// Two instances that the schedule does not keep in order.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase")]
#[schemars(!remote, rename = "Witness")]
pub struct WitnessFile {
    /// In a nest, the position of the earlier access.
    #[serde(skip_serializing_if = "Option::is_none")]
    src: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dst: Option<usize>,
    /// In a program, the name of the earlier statement.
    #[serde(skip_serializing_if = "Option::is_none")]
    src_stmt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dst_stmt: Option<String>,
    src_iter: Vec<Number>,
    dst_iter: Vec<Number>,
    /// In a nest, `DstIter - SrcIter`.
    #[serde(skip_serializing_if = "Option::is_none")]
    distance: Option<Vec<Number>>,
    /// The signs of the distance.
    #[serde(skip_serializing_if = "Option::is_none")]
    dir: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    params: Option<Pairs<Number>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    src_access: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dst_access: Option<String>,
    /// In C, the line of the earlier access.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub src_line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dst_line: Option<usize>,
    array: Option<String>,
    element: Option<Vec<Number>>,
    /// `flow`, `anti` or `output`.
    kind: Option<String>,
    /// The new keys.
    src_key: Option<Vec<Number>>,
    dst_key: Option<Vec<Number>>,
}

/// A proof that one way of being illegal is empty.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
#[schemars(!remote, rename = "Refutation")]
pub struct RefutationFile {
    /// The positions of the earlier statement and of its access, writes before reads.
    src: [usize; 2],
    dst: [usize; 2],
    /// The position at which the original keys first differ.
    level: usize,
    /// The position at which the new keys are reversed.
    #[serde(skip_serializing_if = "Option::is_none")]
    reversed: Option<usize>,
    /// The parallel position at which the new keys first differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    parallel: Option<usize>,
    /// Whether the new keys are equal.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    tied: bool,
    /// The disjunctions that were split, each with the part taken.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    cases: Vec<(usize, usize)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    proof: Vec<ProofStepFile>,
    /// In place of `Proof`, where products matter.
    #[serde(skip_serializing_if = "Option::is_none")]
    certificate: Option<CertificateFile>,
}
any_case!(open ClaimFile, VerdictFile, VerdictList, WitnessFile);
any_case!(strict RefutationFile);
any_case!(written ClaimFile, VerdictFile, VerdictList, WitnessFile, RefutationFile);

impl WitnessFile {
    pub fn of(witness: &Witness, is_nest: bool) -> WitnessFile {
        let (program, Witness { src, dst, .. }) = (witness.program(), witness);
        let instances = witness.instances();
        let common = WitnessFile {
            src_iter: Number::list(instances[0].1),
            dst_iter: Number::list(instances[1].1),
            array: Some(witness.array().into()),
            element: Some(Number::list(&witness.element)),
            kind: Some(witness.kind.to_string()),
            src_key: Some(Number::list(witness.times()[0])),
            dst_key: Some(Number::list(witness.times()[1])),
            ..WitnessFile::default()
        };
        if is_nest {
            let (distance, dir) = (Some(Number::list(&witness.distance())), Some(witness.direction()));
            return WitnessFile {
                src: Some(src.site.reference),
                dst: Some(dst.site.reference),
                distance,
                dir,
                ..common
            };
        }
        let [src_stmt, dst_stmt] = instances.map(|(name, _)| Some(name.into()));
        let [src_access, dst_access] = [src, dst].map(|it| Some(program.text(it.site)));
        let params = Some(program.params().iter().zip(Number::list(&witness.params)).collect());
        WitnessFile { src_stmt, dst_stmt, src_access, dst_access, params, ..common }
    }

    /// The parameters and the two instances that the file names.
    pub fn claim(&self, program: &Program) -> Result<(Vec<Int>, [Instance; 2])> {
        let none = Pairs::default();
        let params = self
            .params
            .as_ref()
            .unwrap_or(&none)
            .select(program.params().iter().map(String::as_str))
            .map_err(|cause| anyhow!(cause))?;
        let site = |position: Option<usize>, name: &Option<String>, text: &Option<String>, reads_in: &str| match (
            position, name, text,
        ) {
            (Some(reference), None, _) => Ok(Site { statement: 0, reference }),
            (None, Some(name), Some(text)) => {
                let whole = program.find(name).map_err(|_| anyhow!("there is no statement `{name}`"))?;
                let parts = program.statements().iter().enumerate().filter(|(at, _)| program.whole(*at) == whole);
                let references = parts.flat_map(|(statement, it)| {
                    (0..).map(move |reference| Site { statement, reference }).zip(it.references())
                });
                let wanted = references
                    .filter(|(_, it)| self.kind.as_ref().is_none_or(|kind| it.is_write() == (kind != reads_in)));
                let mut sites = wanted.map(|(site, _)| site);
                sites
                    .find(|site| program.text(*site) == *text)
                    .ok_or_else(|| anyhow!("`{name}` has no such access as `{text}`"))
            }
            _ => bail!("it does not name its two accesses"),
        };
        // A part that touches many elements counts through them.
        let instance = |site: Site, counters: &[Number]| {
            let len = |at: usize| program.statements().get(at).map(|it| it.iters().len());
            let element =
                self.element.iter().flatten().filter(|_| len(site.statement) > len(program.whole(site.statement)));
            Instance { site, iter: counters.iter().chain(element).map(|number| number.0.clone()).collect() }
        };
        let src = instance(site(self.src, &self.src_stmt, &self.src_access, "anti")?, &self.src_iter);
        let dst = instance(site(self.dst, &self.dst_stmt, &self.dst_access, "flow")?, &self.dst_iter);
        Ok((params.into_iter().map(|number| number.0.clone()).collect(), [src, dst]))
    }

    /// What tells one broken pair of accesses from another.
    pub fn pair(&self) -> String {
        match (&self.src_stmt, &self.src_access, &self.dst_stmt, &self.dst_access, self.src.zip(self.dst)) {
            (Some(src), Some(first), Some(dst), Some(second), _) => {
                format!("{} {src} {first} -> {dst} {second}", self.kind.as_deref().unwrap_or_default())
            }
            (.., positions) => positions.map_or(String::new(), |(src, dst)| format!("accesses {src} -> {dst}")),
        }
    }

    /// A key that is present and differs from what evaluation found.
    pub fn misstated(&self, truth: &WitnessFile) -> Option<&'static str> {
        fn differs<T: PartialEq>(stated: &Option<T>, truth: &Option<T>) -> bool {
            stated.is_some() && stated != truth
        }
        let keys = [
            ("Src", differs(&self.src, &truth.src)),
            ("Dst", differs(&self.dst, &truth.dst)),
            ("SrcAccess", differs(&self.src_access, &truth.src_access)),
            ("DstAccess", differs(&self.dst_access, &truth.dst_access)),
            ("SrcLine", differs(&self.src_line, &truth.src_line)),
            ("DstLine", differs(&self.dst_line, &truth.dst_line)),
            ("Distance", differs(&self.distance, &truth.distance)),
            ("Dir", differs(&self.dir, &truth.dir)),
            ("Array", differs(&self.array, &truth.array)),
            ("Element", differs(&self.element, &truth.element)),
            ("Kind", differs(&self.kind, &truth.kind)),
            ("SrcKey", differs(&self.src_key, &truth.src_key)),
            ("DstKey", differs(&self.dst_key, &truth.dst_key)),
        ];
        keys.into_iter().find_map(|(key, wrong)| wrong.then_some(key))
    }
}

impl RefutationFile {
    pub fn of(Refutation { disjunct, cases, proof }: &Refutation) -> Result<RefutationFile> {
        let [src, dst] = [disjunct.src, disjunct.dst].map(|site| [site.statement, site.reference]);
        let reversed = if let Some(Breach::Reversed(position)) = disjunct.breach { Some(position) } else { None };
        let parallel = if let Some(Breach::Parallel(position)) = disjunct.breach { Some(position) } else { None };
        let tied = disjunct.breach == Some(Breach::Tied);
        Ok(RefutationFile {
            src,
            dst,
            level: disjunct.level,
            reversed,
            parallel,
            tied,
            cases: cases.clone(),
            proof: ProofStepFile::list(proof),
            certificate: proof.certificate().map(CertificateFile::of).transpose()?,
        })
    }

    pub fn read(&self) -> Result<Refutation> {
        let [src, dst] = [self.src, self.dst].map(|[statement, reference]| Site { statement, reference });
        let breach = match (self.reversed, self.parallel, self.tied) {
            (None, None, false) => None,
            (Some(position), None, false) => Some(Breach::Reversed(position)),
            (None, Some(position), false) => Some(Breach::Parallel(position)),
            (None, None, true) => Some(Breach::Tied),
            _ => bail!("a proof has more than one of `Reversed`, `Parallel` and `Tied`"),
        };
        Ok(Refutation {
            disjunct: Disjunct { src, dst, level: self.level, breach },
            cases: self.cases.clone(),
            proof: match &self.certificate {
                Some(_) if !self.proof.is_empty() => bail!("a proof has both `Proof` and `Certificate`"),
                Some(certificate) => certificate.read()?.into(),
                None => ProofStepFile::proof(&self.proof)?,
            },
        })
    }
}
