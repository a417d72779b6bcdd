//! A request's flags, as JSON has them.

#![cfg_attr(not(all(feature = "c", feature = "triton")), allow(dead_code, reason = "some are for the front ends"))]

use crate::json::{Number, Pairs, Text, any_case};
use crate::options::Notation;
use anyhow::{Result, bail};
use serde::Deserialize;
use std::path::PathBuf;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(remote = "Self", rename_all = "PascalCase", default, deny_unknown_fields)]
pub struct Flags {
    pub input: Language,
    pub format: Style,
    pub to: Option<Language>,
    pub onto: Vec<String>,
    pub relations: Option<Relations>,
    pub method: Option<Steps>,
    pub assume: Vec<String>,
    pub params: Pairs<Number>,
    pub proof: bool,
    pub brute: bool,
    pub find_legal: bool,
    pub conditions: bool,
    pub all: bool,
    pub reassociate: bool,
    pub diagnostics: bool,
    pub stats: bool,
    pub file: Option<PathBuf>,
    pub define: Vec<String>,
    pub undefine: Vec<String>,
    pub include: Vec<PathBuf>,
    pub compile_commands: Option<PathBuf>,
    pub grid: Vec<Text>,
    pub args: Pairs<Text>,
    pub init: Pairs<Vec<Number>>,
    pub aliases: Vec<Alias>,
    pub barrier_before_release: bool,
    pub same_layout: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(remote = "Self", rename_all = "PascalCase", deny_unknown_fields)]
pub struct Alias {
    pub name: String,
    pub of: String,
    pub bytes: Option<Number>,
}
any_case!(strict Flags, Alias);

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    Json,
    Isl,
    Smt2,
    C,
    Ttir,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Style {
    #[default]
    Json,
    Text,
    Svg,
    Sarif,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Relations {
    Memory,
    Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Steps {
    Guarded,
    Pure,
}

impl Flags {
    /// The keys that are given, and that this command does not read for this input.
    pub fn unused_by(&self, command: &str) -> impl Iterator<Item = &'static str> {
        let (is_c, is_ir) = (self.input == Language::C, self.input == Language::Ttir);
        let keys = [
            ("To", self.to.is_some(), command == "convert"),
            ("Onto", !self.onto.is_empty(), command == "project"),
            ("Relations", self.relations.is_some(), command == "deps"),
            ("Params", !self.params.0.is_empty(), command == "verify" || (command == "check" && self.brute)),
            ("File", self.file.is_some(), is_c || is_ir),
            ("Define", !self.define.is_empty(), is_c),
            ("Undefine", !self.undefine.is_empty(), is_c),
            ("Include", !self.include.is_empty(), is_c),
            ("CompileCommands", self.compile_commands.is_some(), is_c),
            ("Reassociate", self.reassociate, is_c),
            ("BarrierBeforeRelease", self.barrier_before_release, is_ir),
            ("SameLayout", self.same_layout, is_ir),
        ];
        keys.into_iter().filter(|(_, is_given, is_read)| *is_given && !is_read).map(|(key, ..)| key)
    }
}

impl Language {
    pub fn notation(self) -> Result<Notation> {
        match self {
            Language::Json => Ok(Notation::Json),
            Language::Isl => Ok(Notation::Isl),
            Language::Smt2 => Ok(Notation::Smt2),
            Language::C | Language::Ttir => bail!("expected the notation `json`, `isl` or `smt2`"),
        }
    }
}
