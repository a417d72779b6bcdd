//! `race`: its flags for Triton's IR, and its work on such a file.

use crate::args::Files;
use crate::input;
use anyhow::Result;
use formats::omega::Int;
use formats::race::triton::Setup;
use formats::triton::{self, Ir, Sarif};
use formats::{Report, Worker};
use std::path::Path;

#[derive(Debug, clap::Args)]
pub struct Race {
    #[command(flatten)]
    pub files: Files,
    #[command(flatten)]
    pub kernel: Kernel,
}

#[derive(Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Triton's IR, where what is left out may have any value")]
pub struct Kernel {
    /// Up to three extents, each a number or a term such as "ceil(n / 128)"
    #[arg(long, value_name = "X,Y,Z")]
    grid: Option<String>,
    /// An integer argument
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = assignment)]
    args: Vec<(String, String)>,
    /// The integers that a pointer points to at launch; a single one stands for all
    #[arg(long, value_name = "NAME=A,B,…", value_parser = contents)]
    init: Vec<(String, Vec<Int>)>,
    /// A pointer that overlaps another: "y=x", "y=x+BYTES", or "y=x+?" for any distance
    #[arg(long, value_name = "NAME=OTHER", value_parser = alias)]
    alias: Vec<(String, String, Option<Int>)>,
    /// A condition on the integer arguments, such as "stride >= n"
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    assume: Vec<String>,
    /// The compiler puts a barrier before each releasing atomic, as Triton 3.9 does and 3.6 does not
    #[arg(long)]
    barrier_before_release: bool,
    /// Assume that one thread handles the same lane of any two tiles of one shape
    #[arg(long)]
    same_layout: bool,
    /// Print the launch as JSON, and do not check it
    #[arg(long)]
    pub emit_launch: bool,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.trim().into(), value.trim().into()))
        .ok_or("expected a name, `=` and a value")
}

fn number(text: &str) -> Result<Int, String> {
    text.trim().parse().map_err(|error: formats::omega::Error| error.to_string())
}

fn contents(text: &str) -> Result<(String, Vec<Int>), String> {
    let (name, values) = assignment(text)?;
    Ok((name, values.split(',').map(number).collect::<Result<_, _>>()?))
}

fn alias(text: &str) -> Result<(String, String, Option<Int>), String> {
    let (name, place) = assignment(text)?;
    let (other, distance) = place.split_at(place.find(['+', '-']).unwrap_or(place.len()));
    let bytes = match distance.replace(' ', "").trim_start_matches('+') {
        "?" => None,
        "" if distance.is_empty() => Some(Int::ZERO),
        bytes => Some(number(bytes)?),
    };
    Ok((name, other.trim().into(), bytes))
}

/// The parts between the commas that are outside brackets.
fn extents(grid: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    grid.split(move |c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    })
}

impl Kernel {
    fn setup(&self) -> Setup {
        let setup = Setup::default().grid(self.grid.iter().flat_map(|grid| extents(grid)));
        let setup = self.args.iter().fold(setup, |setup, (name, value)| setup.arg(name, value));
        let setup = self.init.iter().fold(setup, |setup, (name, values)| setup.init(name, values));
        let setup = self.alias.iter().fold(setup, |setup, (name, of, bytes)| setup.alias(name, of, bytes.clone()));
        let setup = self.assume.iter().fold(setup, Setup::assume);
        setup.barrier_before_release(self.barrier_before_release).same_layout(self.same_layout)
    }

    pub fn run(&self, path: &Path, log: Option<&mut Sarif>, worker: &mut Worker) -> Result<Report> {
        let (text, name) = (input::read(path)?, input::name(path));
        let (ir, setup) = (Ir::new(name.as_ref(), &text), self.setup());
        Ok(match log {
            _ if self.emit_launch => triton::launch(ir, &setup, worker),
            Some(log) => log.race(ir, &setup, worker),
            None => triton::race(ir, &setup, worker),
        }?)
    }
}
