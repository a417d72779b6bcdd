//! The command line.

use crate::kernel::Race;
use clap::{Parser, Subcommand, ValueEnum};
use formats::omega::{self, Int};
use std::{num::NonZeroUsize, path::PathBuf, time::Duration};

/// Exact answers to compilers' integer questions, with certificates.
#[derive(Debug, Parser)]
#[command(
    name = "omega-cli",
    version,
    after_help = "\
Examples:
  omega-cli check kernel.c
  omega-cli check problem.json --format text --find-legal
  omega-cli race kernel.ttir --grid 8 --arg n=1000
  omega-cli solve systems.jsonl --proof > results.jsonl
  omega-cli verify systems.jsonl results.jsonl

Exit status:
  0  legal, race-free, verified or answered
  1  illegal, a race, or a claim that fails
  2  bad input or usage
  3  undecided or unsupported"
)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Is the new order of these loops legal?
    #[command(
        after_help = "Examples:\n  omega-cli check kernel.c -I include --assume 'lda >= m'\n  omega-cli check -p build --fail-on illegal\n  omega-cli check nest.json --format text --find-legal\n  omega-cli check program.json --brute --param N=8"
    )]
    Check(Check),
    /// Direction and distance vectors, parallel loops and tileable bands
    #[command(after_help = "Example:\n  omega-cli deps program.json --format text")]
    Deps(Dependences),
    /// Print a C file's `#pragma scop` regions as programs, one a line
    #[command(after_help = "Example:\n  omega-cli extract gemm.c -I utilities > gemm.json")]
    Extract(Programs),
    /// Is there an integer point in these constraints?
    #[command(after_help = "Example:\n  omega-cli solve system.json --proof")]
    Solve(Solve),
    /// Can two accesses of a GPU kernel race?
    #[command(
        after_help = "Examples:\n  omega-cli race kernel.ttir --grid 8,4 --arg n=1000 --init locks=0\n  omega-cli race launch.json --format text"
    )]
    Race(Race),
    /// Eliminate variables exactly, and print the rest as an isl set
    #[command(after_help = "Example:\n  omega-cli project system.json --onto x,y")]
    Project(Project),
    /// Is every point of the first system in the second? Variables match by name, but in two isl sets by position
    #[command(after_help = "Example:\n  omega-cli implies loop.isl bounds.json")]
    Implies(Compare),
    /// Do two systems have the same points? Variables match by name, but in two isl sets by position
    #[command(after_help = "Example:\n  omega-cli equivalent before.isl after.smt2")]
    Equivalent(Compare),
    /// Write a system's constraints in another notation, or a program in isl's terms
    #[command(after_help = "Example:\n  omega-cli convert system.json --to smt2 | z3 -in")]
    Convert(Convert),
    /// Does every claim of a saved result hold?
    #[command(
        after_help = "Example:\n  omega-cli check nest.json --proof > result.json\n  omega-cli verify nest.json result.json"
    )]
    Verify(Verify),
    /// Print each way in which a schedule could be illegal, as a line of `solve` input
    #[command(after_help = "Example:\n  omega-cli disjuncts nest.json | omega-cli solve --batch -")]
    Disjuncts(Files),
    /// Print the JSON Schema of a file format
    #[command(after_help = "Example:\n  omega-cli schema check > check.schema.json")]
    Schema {
        /// The format
        #[arg(default_value = "problem")]
        document: Document,
    },
    /// Print a script that completes this program's arguments in a shell
    #[command(after_help = "Example:\n  source <(omega-cli completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Document {
    /// The input of any command
    Problem,
    /// A nest or a program, with its schedules
    Check,
    /// An integer system
    Solve,
    /// A kernel launch
    Race,
    /// What `check` prints
    CheckResult,
    /// What `deps` prints
    DepsResult,
    /// What `solve` prints
    SolveResult,
    /// What `race` prints
    RaceResult,
    /// What `project` prints
    ProjectResult,
    /// What `implies` and `equivalent` print
    CompareResult,
    /// What `verify` prints
    VerifyResult,
}

#[derive(Debug, clap::Args)]
pub struct Files {
    /// The input; `-` is standard input, and a `.jsonl` file has one problem a line
    #[arg(required = true, value_name = "FILE")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Debug, clap::Args)]
#[command(mut_arg("paths", |it| it.required(false).required_unless_present("compile_commands").help(CHECKED)))]
pub struct Check {
    /// Add proofs to a legal verdict
    #[arg(long)]
    pub proof: bool,
    /// Also compare every pair of iterations, which suits only small loops
    #[arg(long)]
    pub brute: bool,
    /// A parameter's value for --brute
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = binding, requires = "brute")]
    pub params: Vec<(String, Int)>,
    /// Suggest a legal schedule near an illegal one
    #[arg(long)]
    pub find_legal: bool,
    /// Give the exact condition on the parameters under which the schedule is legal
    #[arg(long)]
    pub conditions: bool,
    /// Report a witness for each broken pair of accesses
    #[arg(long)]
    pub all: bool,
    /// Draw the iterations around the witness, or the dependences that a legal schedule keeps
    #[arg(long, value_name = "FILE")]
    pub svg: Option<PathBuf>,
    /// Let a transformation in a C file reorder sums and products
    #[arg(long)]
    pub reassociate: bool,
    /// The mildest verdict that makes the exit status other than 0
    #[arg(long, value_name = "VERDICT", default_value = "undecided")]
    pub fail_on: FailOn,
    #[command(flatten)]
    pub files: Files,
    #[command(flatten)]
    pub c: CFlags,
}

const CHECKED: &str = "The input; `-` is standard input, a `.jsonl` file has one problem a line, and a folder stands for \
    its C files [default with -p: every C file of the database]";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    Undecided,
    Illegal,
}

#[derive(Debug, clap::Args)]
pub struct Dependences {
    /// Give the dependences as isl relations, with the reads that see no write and the arrays that can be private
    #[arg(long, value_name = "BASIS", ignore_case = true)]
    pub relations: Option<Basis>,
    #[command(flatten)]
    pub programs: Programs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Basis {
    /// Each two accesses to one element, of which one writes
    Memory,
    /// Each read, and the write that it sees
    Value,
}

impl From<Basis> for formats::Basis {
    fn from(basis: Basis) -> formats::Basis {
        if basis == Basis::Memory { formats::Basis::Memory } else { formats::Basis::Value }
    }
}

#[derive(Debug, clap::Args)]
pub struct Programs {
    #[command(flatten)]
    pub files: Files,
    #[command(flatten)]
    pub c: CFlags,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "C files, which go through $CC -E")]
pub struct CFlags {
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub define: Vec<String>,
    /// Undefine a macro, after all definitions
    #[arg(short = 'U', value_name = "NAME")]
    pub undefine: Vec<String>,
    /// Search a directory for headers
    #[arg(short = 'I', value_name = "DIR")]
    pub include: Vec<PathBuf>,
    /// Take each file's flags from a compile_commands.json, or from the one in a directory
    #[arg(short = 'p', value_name = "PATH")]
    pub compile_commands: Option<PathBuf>,
    /// A condition on the sizes, such as "lda >= m", which also applies to programs in JSON; or "distinct(idx)" or
    /// "sorted(idx)" for an array of subscripts
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    pub assume: Vec<String>,
}

#[derive(Debug, clap::Args)]
pub struct Solve {
    /// Add a certificate to an unsat answer or an optimum
    #[arg(long)]
    pub proof: bool,
    #[command(flatten)]
    pub files: Files,
}

#[derive(Debug, clap::Args)]
pub struct Project {
    /// The variables to keep. An isl set also keeps its parameters, unless one is named here
    #[arg(long, required = true, value_delimiter = ',', value_name = "NAMES")]
    pub onto: Vec<String>,
    #[command(flatten)]
    pub files: Files,
}

#[derive(Debug, clap::Args)]
pub struct Compare {
    /// A system in JSON, SMT-LIB or isl's notation
    pub first: PathBuf,
    /// The system to compare it with
    pub second: PathBuf,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Debug, clap::Args)]
pub struct Convert {
    /// The notation to write
    #[arg(long, ignore_case = true)]
    pub to: Notation,
    #[command(flatten)]
    pub programs: Programs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Notation {
    Smt2,
    Isl,
    Json,
}

#[derive(Debug, clap::Args)]
pub struct Verify {
    /// The problem, or a batch of them
    pub file: PathBuf,
    /// What `check`, `deps`, `solve`, `project` or `race` printed for it, as JSON
    pub result: PathBuf,
    /// A condition that the result was found under
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    pub assume: Vec<String>,
    /// A parameter's value that `Brute` was found at
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = binding)]
    pub params: Vec<(String, Int)>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Input, output and limits")]
pub struct Options {
    /// The input's format [default: by the extension, else json]
    #[arg(long, ignore_case = true)]
    pub input: Option<Input>,
    /// Read one JSON problem a line, whatever the extension
    #[arg(long, conflicts_with = "input")]
    pub batch: bool,
    /// The output's format [default: like the input]
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,
    /// Add the time that each problem took
    #[arg(long)]
    pub stats: bool,
    /// Threads for a batch, or for many C files [default: one for each core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// The time for each problem [default: 5, or none with --max-steps]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// The work for each problem, which counts alike on every machine
    #[arg(long, value_name = "N")]
    pub max_steps: Option<u64>,
    /// The solver's memory for each problem
    #[arg(long, value_name = "MIB", default_value = "512")]
    pub max_memory: NonZeroUsize,
    /// How the solver works
    #[arg(long, default_value = "guarded")]
    pub method: Method,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Input {
    Json,
    #[value(alias = "ndjson")]
    Jsonl,
    Smt2,
    Isl,
    #[value(aliases = ["h", "i"])]
    C,
    Ttir,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// One line for each problem
    Json,
    /// For people to read
    Text,
    /// For `check` on C files, and `race` on Triton's IR
    Sarif,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Method {
    /// The Omega test, with the simplex method and lattice reduction where they cost less
    Guarded,
    /// Only the steps of Pugh's paper
    Pure,
}

impl Options {
    /// What the library needs to know of these flags.
    pub fn settings(&self) -> formats::Options {
        let mut settings = formats::Options::default();
        settings.timeout = self.timeout.or(settings.timeout.filter(|_| self.max_steps.is_none()));
        settings.max_steps = self.max_steps;
        settings.max_memory = self.max_memory.get();
        settings.stats = self.stats;
        settings.method = match self.method {
            Method::Guarded => omega::Method::Guarded,
            Method::Pure => omega::Method::Pure,
        };
        settings.format = match self.format {
            Some(Format::Json) => Some(formats::Format::Json),
            Some(Format::Text) => Some(formats::Format::Text),
            Some(Format::Sarif) | None => None,
        };
        settings
    }
}

impl Check {
    pub fn settings(&self) -> formats::Options {
        let mut settings = self.files.options.settings();
        settings.proof = self.proof;
        settings.brute = self.brute;
        settings.params = self.params.clone();
        settings.find_legal = self.find_legal;
        settings.conditions = self.conditions;
        settings.all = self.all;
        settings.reassociate = self.reassociate;
        settings.svg = self.svg.is_some();
        settings.assume = self.c.assume.clone();
        settings
    }
}

impl CFlags {
    pub fn flags(&self) -> formats::c::Flags {
        let mut flags = formats::c::Flags::default();
        flags.define = self.define.clone();
        flags.undefine = self.undefine.clone();
        flags.include = self.include.clone();
        flags.compile_commands = self.compile_commands.clone();
        flags
    }
}

impl From<Notation> for formats::Notation {
    fn from(notation: Notation) -> Self {
        match notation {
            Notation::Smt2 => Self::Smt2,
            Notation::Isl => Self::Isl,
            Notation::Json => Self::Json,
        }
    }
}

impl From<Document> for formats::Document {
    fn from(document: Document) -> Self {
        match document {
            Document::Problem => Self::Problem,
            Document::Check => Self::Check,
            Document::Solve => Self::Solve,
            Document::Race => Self::Race,
            Document::CheckResult => Self::CheckResult,
            Document::DepsResult => Self::DepsResult,
            Document::SolveResult => Self::SolveResult,
            Document::RaceResult => Self::RaceResult,
            Document::ProjectResult => Self::ProjectResult,
            Document::CompareResult => Self::CompareResult,
            Document::VerifyResult => Self::VerifyResult,
        }
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds =
        text.parse::<f64>().ok().filter(|seconds| *seconds > 0.0).ok_or("expected a number of seconds above zero")?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}

fn binding(text: &str) -> Result<(String, Int), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, as in N=8")?;
    Ok((name.trim().into(), value.trim().parse().map_err(|error: omega::Error| error.to_string())?))
}
