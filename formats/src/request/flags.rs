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
