//! Runs a command over JSON problems: a whole file, or one a line.
//!
//! A batch is cut into blocks of the lines that have already arrived, so a line on a pipe is answered at
//! once. Threads take blocks as they come; a bounded queue keeps the results in order and memory flat.
//! A block that proves slow is split into its lines, so that all threads share it and results keep coming.

use crate::args::{Input, Options};
use crate::input::{self, BLOCK_BYTES, Source};
use crate::output::print;
use anyhow::{Context, Result};
use formats::{Report, Status, Worker, file};
use indicatif::{ProgressBar, ProgressStyle};
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::io::IsTerminal;
use std::time::{Duration, Instant};
use std::{cell::RefCell, ops::Range, path::Path, sync::Arc, sync::Once, sync::mpsc};

const MAX_THREADS: usize = 256;
/// As much as a main thread has, which the limits on nesting allow for.
const STACK_BYTES: usize = 8 << 20;
/// How many blocks are read ahead for each thread. More ride out a slow line, and take more memory.
const QUEUED_BLOCKS: usize = 12;
/// How long a person waits before progress is shown, or before an interrupt gives up on whole lines.
const PATIENCE: Duration = Duration::from_millis(500);

const BLOCK_TIME: Duration = Duration::from_millis(50);

/// One problem, and the saved result that `verify` reads beside it.
pub struct Job<'a> {
    pub problem: &'a str,
    pub result: Option<&'a str>,
}

type Work = dyn Fn(Job, &mut Worker) -> Result<Report> + Send + Sync;

/// A command's work on one problem, with its settings. A process has only one set of those.
#[derive(Clone)]
pub struct Task(Arc<(formats::Options, Box<Work>)>);

impl Task {
    pub fn new(
        settings: formats::Options,
        work: impl Fn(Job, &mut Worker) -> Result<Report> + Send + Sync + 'static,
    ) -> Task {
        Task(Arc::new((settings, Box::new(work))))
    }

    fn answer(&self, job: Job) -> Result<Report> {
        thread_local!(static WORKER: RefCell<Option<Worker>> = const { RefCell::new(None) });
        let (settings, work) = &*self.0;
        WORKER.with_borrow_mut(|worker| work(job, worker.get_or_insert_with(|| Worker::new(settings.clone()))))
    }

    fn refuse(&self, line: usize, error: &anyhow::Error) -> Report {
        Report::bad_line(line, error, &self.0.0)
    }
}

pub fn run(path: &Path, results: Option<&Path>, options: &Options, task: Task) -> Result<Status> {
    if input::kind(path, options) == Input::Jsonl {
        let results = results.map(|path| Source::open(path).with_context(|| input::name(path))).transpose()?;
        let sink = Sink::new(path == "-" && std::io::stdin().is_terminal());
        return stream(Blocks { problems: Source::open(path)?, results }, sink, options, task);
    }
    let result = results.map(|path| input::read(path).with_context(|| input::name(path))).transpose()?;
    Ok(print(&task.answer(Job { problem: &input::read(path)?, result: result.as_deref() })?)?)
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

/// The answers to the first lines of a job, and the jobs that took the rest.
struct Answers {
    first: (Report, usize),
    rest: Vec<mpsc::Receiver<Answers>>,
}

impl Block {
    /// Answers some of `lines` and removes them from it. Also returns how many.
    fn answer(&self, lines: &mut Range<usize>, task: &Task) -> (Report, usize) {
        let (mut report, first, start) = (Report::default(), lines.start, Instant::now());
        for (line, range, result) in lines.by_ref().map(|at| &self.lines[at]) {
            let answer = || {
                let problem = file::text(&self.bytes[range.clone()])?.trim_end();
                task.answer(Job { problem, result: result.as_deref().map(file::text).transpose()? })
            };
            report.append(answer().map_or_else(|error| task.refuse(*line, &error), |it| it.at_line(*line)));
            if start.elapsed() > BLOCK_TIME {
                break;
            }
        }
        (report, lines.start - first)
    }

    /// Queues `lines` as a job for the threads.
    fn spawn(self: Arc<Block>, mut lines: Range<usize>, pool: Arc<ThreadPool>, task: Task) -> mpsc::Receiver<Answers> {
        let (sender, receiver) = mpsc::sync_channel(1);
        pool.clone().spawn_fifo(move || {
            let first = self.answer(&mut lines, &task);
            let rest = lines.map(|at| self.clone().spawn(at..at + 1, pool.clone(), task.clone())).collect();
            _ = sender.send(Answers { first, rest });
        });
        receiver
    }
}

pub fn threads(options: &Options) -> Result<usize> {
    Ok(options.threads.map_or_else(std::thread::available_parallelism, Ok)?.get().min(MAX_THREADS))
}

pub fn pool(threads: usize) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    pool.with_context(|| format!("cannot start {threads} threads; --threads sets fewer"))
}

fn stream(mut blocks: Blocks, mut sink: Sink, options: &Options, task: Task) -> Result<Status> {
    let threads = threads(options)?;
    if threads == 1 {
        while let Some(block) = blocks.next()? {
            let mut lines = 0..block.lines.len();
            while !lines.is_empty() {
                sink.write(block.answer(&mut lines, &task))?;
            }
        }
        return Ok(sink.status);
    }
    let pool = Arc::new(pool(threads)?);
    let (queue, in_order) = mpsc::sync_channel(QUEUED_BLOCKS * threads);
    std::thread::spawn(move || {
        while let Some(block) = blocks.next().transpose() {
            let is_last = block.is_err();
            let job = block.map(|block| {
                let lines = 0..block.lines.len();
                Arc::new(block).spawn(lines, pool.clone(), task.clone())
            });
            if queue.send(job).is_err() || is_last {
                break;
            }
        }
    });
    for job in in_order {
        let Answers { first, rest } = job?.recv()?;
        sink.write(first)?;
        rest.into_iter().try_for_each(|line| sink.write(line.recv()?.first))?;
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
                    std::thread::sleep(PATIENCE);
                    std::process::exit(130)
                });
                let _whole_lines = std::io::stdout().lock();
                std::process::exit(130)
            });
        });
        Sink { status: Status::Fine, start: Instant::now(), done: 0, is_typed, progress: None }
    }

    fn write(&mut self, (report, problems): (Report, usize)) -> Result<()> {
        self.done += problems as u64;
        if self.progress.is_none() && !self.is_typed && self.start.elapsed() > PATIENCE {
            let style = ProgressStyle::with_template("{spinner} {human_pos} problems in {elapsed}")?;
            self.progress = Some(ProgressBar::no_length().with_style(style).with_elapsed(self.start.elapsed()));
        }
        self.progress.iter().for_each(|bar| bar.set_position(self.done));
        let status = match &self.progress {
            Some(bar) if std::io::stdout().is_terminal() => bar.suspend(|| print(&report)),
            _ => print(&report),
        };
        self.status = self.status.max(status?);
        Ok(())
    }
}
