//! Runs a command over JSON problems: a whole file, or one a line.
//!
//! A batch is cut into blocks of the lines that have already arrived, so a line on a pipe is answered at
//! once. Threads take blocks as they come; a bounded queue keeps the results in order and memory flat.
//! A block that proves slow is split into its lines, so that all threads share it and results keep coming.

use crate::args::{Input, Options};
use crate::input::{self, BLOCK_BYTES, Source};
use crate::report::{Report, Status};
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use omega::{Solver, System};
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::Serialize;
use std::io::IsTerminal;
use std::time::{Duration, Instant};
use std::{cell::RefCell, ops::Range, path::Path, sync::Arc, sync::Once, sync::mpsc};

const BLOCK_TIME: Duration = Duration::from_millis(50);

/// One problem, and the saved result that `verify` reads beside it.
pub struct Job<'a> {
    pub problem: &'a str,
    pub result: Option<&'a str>,
}

/// One thread's memory. No answer carries over from one problem to the next.
pub struct Worker {
    pub solver: Solver,
    pub system: System,
}

impl Worker {
    pub fn new(options: &Options) -> Worker {
        Worker { solver: options.solver(), system: System::new() }
    }
}

pub trait Task: Fn(Job, &mut Worker, &mut Report) -> Result<()> + Copy + Send + 'static {}
impl<T: Fn(Job, &mut Worker, &mut Report) -> Result<()> + Copy + Send + 'static> Task for T {}

pub fn run(path: &Path, results: Option<&Path>, options: &'static Options, task: impl Task) -> Result<Status> {
    if input::kind(path, options) == Input::Jsonl {
        let results = results.map(|path| Source::open(path).with_context(|| input::name(path))).transpose()?;
        let sink = Sink::new(path == "-" && std::io::stdin().is_terminal());
        return stream(Blocks { problems: Source::open(path)?, results }, sink, options, task);
    }
    let result = results.map(|path| input::read(path).with_context(|| input::name(path))).transpose()?;
    let mut report = Report::default();
    task(Job { problem: &input::read(path)?, result: result.as_deref() }, &mut Worker::new(options), &mut report)?;
    Ok(report.print()?)
}

#[derive(Default)]
struct Block {
    bytes: Vec<u8>,
    /// Each problem's line number, its bytes, and its saved result.
    lines: Vec<(usize, Range<usize>, Option<Vec<u8>>)>,
}

struct Blocks {
    problems: Source,
    results: Option<Source>,
}

impl Blocks {
    fn next(&mut self) -> Result<Option<Block>> {
        let mut block = Block { bytes: Vec::with_capacity(2 * BLOCK_BYTES), lines: Vec::new() };
        while block.lines.is_empty() || (block.bytes.len() < BLOCK_BYTES && self.problems.has_line()) {
            let start = block.bytes.len();
            if !self.problems.read_line(&mut block.bytes).context("cannot read it")? {
                let extra = self.results.as_mut().map(Source::next_filled_line).transpose()?.flatten();
                anyhow::ensure!(extra.is_none(), "there are more results than problems");
                return Ok(None);
            }
            if input::is_blank(&block.bytes[start..]) {
                block.bytes.truncate(start);
            } else {
                let result = self.results.as_mut().map(Source::next_filled_line).transpose()?.flatten();
                block.lines.push((self.problems.line, start..block.bytes.len(), result));
            }
        }
        Ok(Some(block))
    }
}

/// What a batch says of a line that it cannot read.
#[derive(Serialize, schemars::JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct BadLine {
    error: String,
    line: usize,
}

/// The answers to the first lines of a job, and the jobs that took the rest.
struct Answers {
    first: Result<(Report, usize)>,
    rest: Vec<mpsc::Receiver<Answers>>,
}

impl Block {
    /// Answers some of `lines` and removes them from it. Also returns how many.
    fn answer(&self, lines: &mut Range<usize>, options: &Options, task: impl Task) -> Result<(Report, usize)> {
        thread_local!(static WORKER: RefCell<Option<Worker>> = const { RefCell::new(None) });
        let (mut report, first, start) = (Report::default(), lines.start, Instant::now());
        for (line, range, result) in lines.by_ref().map(|at| &self.lines[at]) {
            let outcome = WORKER.with_borrow_mut(|worker| {
                let job = Job {
                    problem: input::text(&self.bytes[range.clone()])?.trim_end(),
                    result: result.as_deref().map(input::text).transpose()?,
                };
                task(job, worker.get_or_insert_with(|| Worker::new(options)), &mut report)
            });
            if let Err(error) = outcome {
                report.raise(Status::Bad);
                match options.wants_text() {
                    true => report.line(format_args!("error: line {line}: {error:#}")),
                    false => report.json(&BadLine { error: format!("{error:#}"), line: *line })?,
                }
            }
            if start.elapsed() > BLOCK_TIME {
                break;
            }
        }
        Ok((report, lines.start - first))
    }

    /// Queues `lines` as a job for the threads.
    fn spawn(
        self: Arc<Block>,
        mut lines: Range<usize>,
        pool: Arc<ThreadPool>,
        options: &'static Options,
        task: impl Task,
    ) -> mpsc::Receiver<Answers> {
        let (sender, receiver) = mpsc::sync_channel(1);
        pool.clone().spawn_fifo(move || {
            let first = self.answer(&mut lines, options, task);
            let rest = lines.map(|at| self.clone().spawn(at..at + 1, pool.clone(), options, task)).collect();
            _ = sender.send(Answers { first, rest });
        });
        receiver
    }
}

fn stream(mut blocks: Blocks, mut sink: Sink, options: &'static Options, task: impl Task) -> Result<Status> {
    let threads = options.threads.map_or_else(std::thread::available_parallelism, Ok)?.get().min(256);
    if threads == 1 {
        while let Some(block) = blocks.next()? {
            let mut lines = 0..block.lines.len();
            while !lines.is_empty() {
                sink.write(block.answer(&mut lines, options, task)?)?;
            }
        }
        return Ok(sink.status);
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20).build();
    let pool = Arc::new(pool.with_context(|| format!("cannot start {threads} threads; --threads sets fewer"))?);
    let (queue, in_order) = mpsc::sync_channel(12 * threads);
    std::thread::spawn(move || {
        while let Some(block) = blocks.next().transpose() {
            let is_last = block.is_err();
            let job = block.map(|block| {
                let lines = 0..block.lines.len();
                Arc::new(block).spawn(lines, pool.clone(), options, task)
            });
            if queue.send(job).is_err() || is_last {
                break;
            }
        }
    });
    for job in in_order {
        let Answers { first, rest } = job?.recv()?;
        sink.write(first?)?;
        rest.into_iter().try_for_each(|line| sink.write(line.recv()?.first?))?;
    }
    Ok(sink.status)
}

/// Standard output, with a count of problems on standard error once a batch proves long.
struct Sink {
    status: Status,
    start: Instant,
    done: u64,
    /// Whether someone types the problems, so that a count would be in the way.
    is_typed: bool,
    progress: Option<ProgressBar>,
}

impl Sink {
    fn new(is_typed: bool) -> Sink {
        static INTERRUPT: Once = Once::new();
        // Waiting for standard output lets a write finish its lines, unless nobody is reading them.
        INTERRUPT.call_once(|| {
            _ = ctrlc::set_handler(|| {
                std::thread::spawn(|| {
                    std::thread::sleep(Duration::from_millis(500));
                    std::process::exit(130)
                });
                let _whole_lines = std::io::stdout().lock();
                std::process::exit(130)
            });
        });
        Sink { status: Status::Fine, start: Instant::now(), done: 0, is_typed, progress: None }
    }

    fn write(&mut self, (mut report, problems): (Report, usize)) -> Result<()> {
        self.done += problems as u64;
        if self.progress.is_none() && !self.is_typed && self.start.elapsed() > Duration::from_millis(500) {
            let style = ProgressStyle::with_template("{spinner} {human_pos} problems in {elapsed}")?;
            self.progress = Some(ProgressBar::no_length().with_style(style).with_elapsed(self.start.elapsed()));
        }
        self.progress.iter().for_each(|bar| bar.set_position(self.done));
        let status = match &self.progress {
            Some(bar) if std::io::stdout().is_terminal() => bar.suspend(|| report.print()),
            _ => report.print(),
        };
        self.status = self.status.max(status?);
        Ok(())
    }
}
