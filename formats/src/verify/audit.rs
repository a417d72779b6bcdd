//! The ledger of one verification: which key was checked in which way, and the first claim that fails.

use crate::json::{self, Name};
use crate::options::Options;
use crate::result::audit::AuditFile;
use anyhow::{Context, Result};
use legality::Rejection;
use omega::{ProofError, Stop};
use rustc_hash::FxHashSet;
use serde::Deserialize;

/// The keys that claim something in one kind of result or another.
const CLAIMS: &str = "Status Model Optimum Proof Certificate Ray Core Projection Holds Counterexample Legal Witness Witnesses Suggestion \
    Conditions Brute Proofs Results Directions Dependences Loops Bands Race Races Feasible Flow Anti Output Unwritten Private \
    CoincidentHolds CoincidentWitness PermutableHolds PermutableWitness";

/// Why a claim is not verified.
pub enum Fault {
    /// It is false.
    False(String),
    /// Computing it again reached a limit.
    Stopped(Stop),
    /// It cannot be settled for another reason.
    Open(String),
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Fault {
        Fault::Stopped(stop)
    }
}

impl From<legality::Error> for Fault {
    fn from(error: legality::Error) -> Fault {
        if let legality::Error::Stopped(stop) = error { stop.into() } else { refuted(error) }
    }
}

impl From<Rejection> for Fault {
    fn from(rejection: Rejection) -> Fault {
        if let Rejection::Input(error) = rejection { error.into() } else { refuted(rejection) }
    }
}

impl From<ProofError> for Fault {
    fn from(error: ProofError) -> Fault {
        if let ProofError::Stopped(stop) = error { stop.into() } else { refuted(error) }
    }
}

pub type Claim = Result<(), Fault>;

pub fn require(holds: bool, otherwise: impl ToString) -> Claim {
    if holds { Ok(()) } else { Err(refuted(otherwise)) }
}

pub fn refuted(why: impl ToString) -> Fault {
    Fault::False(why.to_string())
}

pub struct Audit<'a> {
    pub options: &'a Options,
    file: AuditFile,
    /// What messages start with, in a list of schedules.
    pub place: String,
    /// What a verified result is said to show.
    pub summary: String,
    remarked: FxHashSet<String>,
    falsehood: Option<String>,
    doubt: Option<String>,
}

impl<'a> Audit<'a> {
    pub fn new(name: Option<Name>, options: &'a Options) -> Audit<'a> {
        let file = AuditFile { name, ..AuditFile::default() };
        Audit {
            options,
            file,
            place: String::new(),
            summary: String::new(),
            remarked: FxHashSet::default(),
            falsehood: None,
            doubt: None,
        }
    }

    /// Parses the saved result, and notes the keys that no command writes.
    pub fn read<'t, T: Deserialize<'t>>(&mut self, result: &'t str) -> Result<T> {
        let mut unknown = Vec::new();
        let parsed = json::parse_open(result, &mut unknown).context("the result")?;
        for key in unknown {
            match CLAIMS.split_whitespace().find(|claim| claim.eq_ignore_ascii_case(&key)) {
                Some(claim) => _ = self.holds(claim, Err(Fault::Open("it belongs to another kind of result".into()))),
                None => self.remark(&key, true),
            }
        }
        Ok(parsed)
    }

    /// The keys that all results share.
    pub fn heading(&mut self, name: Option<Name>, has_reason: bool, has_stats: bool) {
        match (name, &self.file.name) {
            (Some(stated), Some(own)) => {
                let claim = require(stated.plain() == own.plain(), format!("the problem is named `{}`", own.plain()));
                self.certified("Name", claim);
            }
            (stated, _) => self.remark("Name", stated.is_some()),
        }
        self.remark("Reason", has_reason);
        self.remark("Stats", has_stats);
    }

    /// Records a key that was checked with no search.
    pub fn certified(&mut self, key: &'static str, claim: Claim) {
        if self.holds(key, claim) && !self.file.certified.contains(&key) {
            self.file.certified.push(key);
        }
    }

    /// Records a key that was computed again.
    pub fn recomputed(&mut self, key: &'static str, claim: Claim) {
        if self.holds(key, claim) && !self.file.recomputed.contains(&key) {
            self.file.recomputed.push(key);
        }
    }

    /// Records a key that claims nothing, if the result has it.
    pub fn remark(&mut self, key: &str, is_present: bool) {
        if is_present && self.remarked.insert(key.into()) {
            self.file.remarks.push(key.into());
        }
    }

    /// Records that the result itself gives no answer.
    pub fn undecided(&mut self) {
        self.doubt.get_or_insert(format!("{}the result is undecided", self.place));
    }

    fn holds(&mut self, key: &str, claim: Claim) -> bool {
        let place = &self.place;
        let unsettled = |why: String| format!("{place}`{key}` could not be settled: {why}");
        match claim {
            Ok(()) => return true,
            Err(Fault::False(why)) => self.falsehood.get_or_insert(format!("{place}`{key}` fails: {why}")),
            Err(Fault::Stopped(stop)) => self.doubt.get_or_insert(unsettled(self.options.reason(stop))),
            Err(Fault::Open(why)) => self.doubt.get_or_insert(unsettled(why)),
        };
        false
    }

    pub fn finish(self) -> AuditFile {
        match (self.falsehood, self.doubt) {
            (Some(reason), _) => {
                AuditFile { name: self.file.name, verified: Some(false), reason, ..AuditFile::default() }
            }
            (None, Some(reason)) => AuditFile { verified: None, reason, ..self.file },
            (None, None) => AuditFile { verified: Some(true), reason: self.summary, ..self.file },
        }
    }
}
