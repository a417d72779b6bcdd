//! Which function of `formats` gets each file.

use crate::args::{
    Args, Check, Command, Compare, Dependences, FailOn, Files, Format, Input, Options, Programs, Verify,
};
use crate::batch::{self, Task};
use crate::input::{self, Source};
use crate::kernel::{Kernel, Race};
use crate::output::{self, print, send};
use crate::project;
use anyhow::{Context, Result, bail, ensure};
use clap::{CommandFactory, ValueEnum};
use formats::omega::smtlib::Channel;
use formats::{Comparison, Dialogue, Error, Notation, Operand, Report, Status, Worker, c, triton};
use std::io::BufRead;
use std::{fs::File, path::Path, path::PathBuf};

pub fn run(command: Command) -> Result<Status> {
    match command {
        Command::Check(args) => match check(&args)? {
            Status::Undecided if args.fail_on == FailOn::Illegal => Ok(Status::Fine),
            status => Ok(status),
        },
        Command::Deps(Dependences { relations, programs: args }) => each(&args.files, &mut |path, kind| {
            let mut settings = assuming(&args);
            settings.relations = relations.map(Into::into);
            match kind {
                Input::C => on_scops(path, &args, settings, c::deps),
                _ => on_json(path, &args.files.options, settings, formats::deps),
            }
        }),
        Command::Extract(args) => each(&args.files, &mut |path, _| on_scops(path, &args, assuming(&args), c::extract)),
        Command::Solve(args) => each(&args.files, &mut |path, kind| {
            let (options, mut settings) = (&args.files.options, args.files.options.settings());
            settings.proof = args.proof;
            match kind {
                Input::Smt2 => dialogue(path, settings),
                _ => on_sets(path, options, settings, formats::solve),
            }
        }),
        Command::Race(args) => race(&args),
        Command::Disjuncts(files) => {
            each(&files, &mut |path, _| on_json(path, &files.options, files.options.settings(), formats::disjuncts))
        }
        Command::Project(args) => each(&args.files, &mut |path, _| {
            let (options, onto) = (&args.files.options, args.onto.clone());
            on_sets(path, options, options.settings(), move |set, from, worker| {
                formats::project(set, from, &onto, worker)
            })
        }),
        Command::Convert(args) => each(&args.programs.files, &mut |path, kind| {
            let (options, settings, to) = (&args.programs.files.options, assuming(&args.programs), args.to.into());
            match (kind, to) {
                (Input::C, Notation::Isl) => on_scops(path, &args.programs, settings, c::to_isl),
                (Input::C, _) => bail!("a C file converts only `--to isl`; `omega-cli extract` makes JSON"),
                _ => on_sets(path, options, settings, move |set, from, worker| formats::convert(set, from, to, worker)),
            }
        }),
        Command::Implies(args) => compare(&args, Comparison::Implies),
        Command::Equivalent(args) => compare(&args, Comparison::Equivalent),
        Command::Verify(args) => verify(&args).with_context(|| input::name(&args.file)),
        Command::Schema { document } => say(&formats::schema(document.into())),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "omega-cli", &mut script);
            say(&String::from_utf8(script)?)
        }
    }
}

fn say(lines: &str) -> Result<Status> {
    Ok(send(&Channel::Stdout, lines).map(|()| Status::Fine)?)
}

fn check(args: &Check) -> Result<Status> {
    let (options, mut settings) = (&args.files.options, args.settings());
    settings.colour = output::has_colour();
    let mut log = (options.format == Some(Format::Sarif)).then(c::Sarif::default);
    let (is_c, paths) = (|path: &PathBuf| path.is_dir() || input::kind(path, options) == Input::C, &args.files.paths);
    let suits_c = || {
        let cause = "--proof, --brute and --all suit only JSON; `omega-cli extract` turns C into that";
        if args.proof || args.brute || args.all { Err(anyhow::anyhow!(cause)) } else { Ok(()) }
    };
    let is_project = paths.iter().all(is_c) && (paths.len() != 1 || paths[0].is_dir());
    if is_project {
        ensure!(args.svg.is_none(), "--svg needs a single problem");
        suits_c()?;
        return project::check(args, settings, log);
    }
    let status = each_in_any_format(&args.files, &mut |path, kind| {
        ensure!(args.svg.is_none() || (kind != Input::Jsonl && paths.len() == 1), "--svg needs a single problem");
        ensure!(!path.is_dir(), "a folder can be checked only beside other folders and C files");
        let mut worker = Worker::new(settings.clone());
        let report = if kind == Input::C {
            suits_c()?;
            check_c(path, &args.c.flags(), log.as_mut(), &mut worker)?
        } else {
            if let Some(log) = &mut log {
                let cause = "--format sarif suits only C files";
                log.fail(&format!("{}: {cause}", input::name(path)));
                bail!(cause);
            }
            if kind != Input::Json {
                return on_json(path, options, settings.clone(), formats::check);
            }
            formats::check(&input::read(path)?, &mut worker)?
        };
        let status = print(&report)?;
        if let (Some(file), Some(picture)) = (&args.svg, report.svg()) {
            std::fs::write(file, picture).with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok(status)
    })?;
    log.map(|log| say(&log.finish())).transpose()?;
    Ok(status)
}

fn check_c(path: &Path, flags: &c::Flags, log: Option<&mut c::Sarif>, worker: &mut Worker) -> Result<Report> {
    let unit = input::read_c(path, flags);
    let Some(log) = log else { return Ok(c::check(&unit?, worker)?) };
    let report = unit.and_then(|unit| Ok(log.check(&unit, worker)?));
    report.inspect_err(|error| log.fail(&format!("{}: {error:#}", input::name(path))))
}

fn race(Race { files, kernel }: &Race) -> Result<Status> {
    let mut settings = files.options.settings();
    settings.colour = output::has_colour();
    let mut log = (files.options.format == Some(Format::Sarif)).then(triton::Sarif::default);
    let is_ir = |path: &PathBuf| input::kind(path, &files.options) == Input::Ttir;
    ensure!(log.is_none() || files.paths.iter().all(is_ir), "--format sarif suits only C files and Triton's IR");
    ensure!(log.is_none() || !kernel.emit_launch, "--emit-launch prints a launch, not SARIF");
    let status = each_in_any_format(files, &mut |path, kind| {
        if kind != Input::Ttir {
            ensure!(
                *kernel == Kernel::default(),
                "a launch in JSON has its own grid and arguments; these flags suit Triton's IR"
            );
            return on_json(path, &files.options, settings.clone(), formats::race);
        }
        let report = kernel.run(path, log.as_mut(), &mut Worker::new(settings.clone()));
        let report = report
            .inspect_err(|error| log.iter_mut().for_each(|log| log.fail(&format!("{}: {error:#}", input::name(path)))));
        Ok(print(&report?)?)
    })?;
    log.map(|log| say(&log.finish())).transpose()?;
    Ok(status)
}

fn assuming(args: &Programs) -> formats::Options {
    let mut settings = args.files.options.settings();
    settings.assume = args.c.assume.clone();
    settings
}

fn on_scops(
    path: &Path,
    args: &Programs,
    mut settings: formats::Options,
    work: fn(&c::Unit, &mut Worker) -> Result<Report, Error>,
) -> Result<Status> {
    // Only the notes have colours, and printing takes them out where they do not suit.
    settings.colour = true;
    Ok(print(&work(&input::read_c(path, &args.c.flags())?, &mut Worker::new(settings))?)?)
}

fn on_json(
    path: &Path,
    options: &Options,
    settings: formats::Options,
    work: fn(&str, &mut Worker) -> Result<Report, Error>,
) -> Result<Status> {
    match input::kind(path, options) {
        Input::Json | Input::Jsonl => on_sets(path, options, settings, move |problem, _, worker| work(problem, worker)),
        other => Err(unread(other)),
    }
}

fn on_sets(
    path: &Path,
    options: &Options,
    settings: formats::Options,
    work: impl Fn(&str, Notation, &mut Worker) -> Result<Report, Error> + Send + Sync + 'static,
) -> Result<Status> {
    let notation = match input::kind(path, options) {
        kind @ (Input::C | Input::Ttir) => return Err(unread(kind)),
        kind => input::notation(kind),
    };
    batch::run(path, None, options, Task::new(settings, move |job, worker| Ok(work(job.problem, notation, worker)?)))
}

fn unread(kind: Input) -> anyhow::Error {
    let (name, reader) = (
        kind.to_possible_value().unwrap_or_default(),
        match kind {
            Input::C => "check",
            Input::Ttir => "race",
            _ => "solve",
        },
    );
    anyhow::anyhow!("this command does not read {} files; `omega-cli {reader}` does", name.get_name())
}

fn dialogue(path: &Path, settings: formats::Options) -> Result<Status> {
    let (mut source, mut worst) = (Source::open(path)?, Status::Fine);
    let mut dialogue = Dialogue::new(&input::name(path), settings)
        .open_files_with(|name| File::options().append(true).create(true).open(name));
    while !dialogue.is_finished() {
        let arrived = source.reader.fill_buf().context("cannot read it")?;
        let length = arrived.len();
        if length == 0 {
            dialogue.close()
        } else {
            dialogue.feed(arrived)
        }
        source.reader.consume(length);
        worst = worst.max(dialogue.answer(&mut send)?);
    }
    Ok(worst)
}

fn compare(args: &Compare, question: Comparison) -> Result<Status> {
    let read = |path: &Path| match input::kind(path, &args.options) {
        Input::Jsonl => bail!("{}: expected one system, not a batch", input::name(path)),
        kind @ (Input::C | Input::Ttir) => Err(unread(kind).context(input::name(path))),
        kind => Ok((input::name(path), input::read(path).with_context(|| input::name(path))?, input::notation(kind))),
    };
    let files = [read(&args.first)?, read(&args.second)?];
    let operands = files.each_ref().map(|(name, text, notation)| Operand::new(name, text, *notation));
    Ok(print(&formats::compare(question, operands, &mut Worker::new(args.options.settings()))?)?)
}

fn verify(args: &Verify) -> Result<Status> {
    let kind = input::kind(&args.file, &args.options);
    ensure!(
        kind != Input::C && kind != Input::Ttir,
        "`verify` reads problems in JSON, SMT-LIB or isl's notation; `extract` makes JSON from C, and `race --emit-launch` from Triton's IR"
    );
    let mut settings = args.options.settings();
    (settings.assume, settings.params) = (args.assume.clone(), args.params.clone());
    let task = Task::new(settings, move |job, worker| {
        let result = job.result.context("there is no result for this problem")?;
        Ok(formats::verify(job.problem, input::notation(kind), result, worker)?)
    });
    batch::run(&args.file, Some(&args.result), &args.options, task)
}

type EachFile<'a> = &'a mut dyn FnMut(&Path, Input) -> Result<Status>;

fn each(files: &Files, run: EachFile) -> Result<Status> {
    ensure!(
        files.options.format != Some(Format::Sarif),
        "--format sarif suits only `check` on C files and `race` on Triton's IR"
    );
    each_in_any_format(files, run)
}

/// Runs on every file. A bad one is reported, and the rest still run.
fn each_in_any_format(files: &Files, run: EachFile) -> Result<Status> {
    files.paths.iter().try_fold(Status::Fine, |worst, path| match run(path, input::kind(path, &files.options)) {
        Ok(status) => Ok(worst.max(status)),
        Err(error) if output::is_closed_pipe(&error) => Err(error),
        Err(error) => {
            output::complain(&error.context(input::name(path)));
            Ok(Status::Bad)
        }
    })
}
