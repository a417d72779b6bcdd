//! Runs all the questions about a launch, and draws the verdict.
//!
//! Each pair is asked about with two copies. Where an atomic may read what a third instance wrote, the pairs
//! that were refuted are asked again with one more. If that leaves the verdict open and the parameters'
//! values are given, everything starts again at those.

use crate::decide::{Asker, Awaits, Precheck};
use crate::encode::{Class, Event, Fences, Question, Subject};
use crate::model::{Action, Doubt, Error, Launch, Op};
use crate::report::{self, Limit, Point, Race, Report, Verdict};
use omega::{Int, Solver, Var};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// After this many racing pairs, the others are left open. A thousand operations can have half a million.
const MAX_RACES: usize = 10_000;

/// The most copies for a pair that lies behind a chain of waits.
const MAX_CHAIN: usize = 5;

/// A check of one launch, with its options.
///
/// ```
/// use race::{Action, Check, Launch, Op, Tensor, Verdict, omega::Solver};
///
/// // One instance shifts a row in place: lane i reads what lane i + 1 writes.
/// let mut builder = Launch::builder();
/// let (i, row) = (builder.lane("i", 32), builder.tensor(Tensor::new("row")));
/// builder.op(Op::new("get", Action::Load, row, i + 1).lanes([i]));
/// builder.op(Op::new("put", Action::Store, row, i).lanes([i]).after(["get"]));
/// let launch = builder.build()?;
///
/// let mut solver = Solver::default();
/// assert_eq!(Check::new(&launch).run(&mut solver).verdict, Verdict::Races);
/// let barrier_after_loads = |earlier: &Op, _: &Op| earlier.action() == Action::Load;
/// assert_eq!(Check::new(&launch).fences(barrier_after_loads).run(&mut solver).verdict, Verdict::RaceFree);
/// # Ok::<(), race::Error>(())
/// ```
#[must_use]
pub struct Check<'a> {
    launch: &'a Launch,
    fences: Fences<'a>,
    only_pairs: Option<BTreeSet<[usize; 2]>>,
    values: Option<Vec<Int>>,
    skips_general: bool,
    query_time: Duration,
    copies: usize,
    precheck: bool,
    table_facts: bool,
    /// Whether a pair that meets only after a longer chain of waits gets more copies, and is else left open.
    follows_waits: bool,
}

impl<'a> Check<'a> {
    /// A check of all pairs, for all values of the parameters, under the listed fences.
    pub fn new(launch: &'a Launch) -> Check<'a> {
        Check {
            launch,
            fences: Fences::default(),
            only_pairs: None,
            values: None,
            skips_general: false,
            query_time: Duration::from_secs(180),
            copies: 3,
            precheck: true,
            table_facts: true,
            follows_waits: true,
        }
    }

    /// Replaces the listed fences by a rule. It gets the earlier operation first, and each pair at most once.
    pub fn fences(mut self, rule: impl FnMut(&Op, &Op) -> bool + 'a) -> Self {
        self.fences.rule = Some(Box::new(rule));
        self
    }

    /// Asks only about these pairs of operations. All operations still take part in executions.
    pub fn only_pairs<S: AsRef<str>>(self, pairs: impl IntoIterator<Item = [S; 2]>) -> Result<Self, Error> {
        let find = |name: &S| self.launch.find(name.as_ref()).map_err(|cause| Error::new("OnlyPairs", cause));
        let mut wanted = BTreeSet::new();
        for [a, b] in pairs {
            let (a, b) = (find(&a)?, find(&b)?);
            wanted.insert([a.min(b), a.max(b)]);
        }
        Ok(Check { only_pairs: Some(wanted), ..self })
    }

    /// Gives the parameters' values, in their order, for a second attempt if the first is undecided.
    pub fn at(self, values: impl IntoIterator<Item = impl Into<Int>>) -> Result<Self, Error> {
        let values: Vec<Int> = values.into_iter().map(Into::into).collect();
        self.launch.allows(&values).map_err(|cause| Error::new("Launch", cause))?;
        Ok(Check { values: Some(values), ..self })
    }

    /// As [`Check::at`], and makes that the only attempt.
    pub fn only_at(self, values: impl IntoIterator<Item = impl Into<Int>>) -> Result<Self, Error> {
        Check { skips_general: true, ..self }.at(values)
    }

    /// Limits the time for each question. The default is 180 seconds. The solver's limits cover the whole check.
    pub fn query_time(self, query_time: Duration) -> Self {
        Check { query_time, ..self }
    }

    /// The most instances in one execution: at least 2. By default it is 3, and up to 5 for a pair that so few never reach.
    pub fn copies(self, copies: usize) -> Self {
        Check { copies: copies.max(2), follows_waits: false, ..self }
    }

    /// Whether to ask first if two operations conflict at all. It is on, and changes only the speed.
    pub fn precheck(self, precheck: bool) -> Self {
        Check { precheck, ..self }
    }

    /// Whether to use the range of a table, its order and its repeats. It is on, and changes only the speed.
    pub fn table_facts(self, table_facts: bool) -> Self {
        Check { table_facts, ..self }
    }

    /// Runs the check, under one allowance of the solver's limits.
    pub fn run(mut self, solver: &mut Solver) -> Report {
        let values = self.values.take();
        solver.question(|solver| {
            let first = self.attempt(values.as_deref().filter(|_| self.skips_general), solver);
            let is_open = matches!(&first.verdict, Verdict::Unknown(doubt) if !matches!(doubt, Doubt::Infeasible(_)));
            if is_open && values.is_some() && !self.skips_general {
                self.attempt(values.as_deref(), solver)
            } else {
                first
            }
        })
    }

    /// The race at just these values, if there is one. It completes [`Launch::confirm`], by asking for an execution
    /// in which the two accesses have their results and nothing orders them.
    pub fn reproduce(
        mut self,
        params: &[(String, Int)],
        points: &[Point; 2],
        solver: &mut Solver,
    ) -> Result<Option<Race>, Doubt> {
        let launch = self.launch;
        let pins = points.each_ref().map(|point| {
            let named = [params, &point.lanes, &point.loops, &point.results].concat().into_iter();
            let var = |name: &str| launch.vars().find(|(_, it)| it.name == name).map(|(var, _)| var);
            let pids = (0..3).map(Var::at).zip(point.pid.clone()).map(Some);
            named.map(|(name, value)| Some((var(&name)?, value))).chain(pids).collect::<Option<Vec<_>>>()
        });
        let ([Some(first), Some(second)], [Ok(x), Ok(y)]) = (pins, points.each_ref().map(|it| launch.find(&it.op)))
        else {
            return Ok(None);
        };
        let question = Question { ops: [x, y], is_within: points[0].pid == points[1].pid };
        solver.question(|solver| {
            let mut asker = self.asker(None, solver);
            if let Some(doubt) = asker.unsupported() {
                return Err(doubt);
            } else if x > y || !asker.is_worth_asking(question, &mut self.fences) {
                return Ok(None);
            }
            let mut found = None;
            for copies in self.copies..=if self.follows_waits() { MAX_CHAIN } else { self.copies } {
                if found.is_none() {
                    found = asker.race(question, [&first, &second], copies, &mut self.fences)?;
                }
            }
            Ok(found.map(|found| report::race(found, &asker.classes, &mut self.fences)).transpose()?)
        })
    }

    fn follows_waits(&self) -> bool {
        self.follows_waits && self.launch.ops.iter().any(|op| op.until.is_some())
    }

    fn asker<'s, 'l>(&self, fixed: Option<&'l [Int]>, solver: &'s mut Solver) -> Asker<'s, 'l>
    where
        'a: 'l,
    {
        let launch = self.launch;
        let mut asker = Asker {
            subject: Subject { launch, fixed },
            classes: [].into(),
            solver,
            query_time: self.query_time,
            table_facts: self.table_facts,
        };
        asker.classes = asker.classify().into();
        asker
    }

    fn attempt(&mut self, fixed: Option<&[Int]>, solver: &mut Solver) -> Report {
        let (launch, mut asker) = (self.launch, self.asker(fixed, solver));
        let writes_in_loop = launch.ops.iter().any(|op| op.action != Action::Load && !op.loops.is_empty());
        let limits = [
            (writes_in_loop, Limit::Iterations),
            (
                asker.classes.iter().any(|it| matches!(it, Class::Counted(it) if it.most.is_none())),
                Limit::NoCounterWrap,
            ),
            (fixed.is_some(), Limit::Launch),
            (self.only_pairs.is_some(), Limit::OnlyPairs),
        ];
        let limits = limits.into_iter().filter_map(|(applies, limit)| applies.then_some(limit)).collect();
        let mut report =
            Report { verdict: Verdict::Races, is_feasible: None, races: Vec::new(), undecided: Vec::new(), limits };
        if let Some(doubt) = asker.unsupported() {
            return Report { verdict: Verdict::Unknown(doubt), ..report };
        }
        let mut pairs = self.first_round(&mut asker, &mut report);
        // Asked first, so that a further round that uses up the limits cannot take back the verdict for two.
        let mut feasibility = if pairs.races.is_empty() { self.feasibility(&mut asker, 2) } else { Ok(()) };
        let copies = self.further_rounds(&mut asker, &mut pairs, &mut report);
        if self.follows_waits() && pairs.races.is_empty() && report.limits.contains(&Limit::Instances(copies)) {
            for question in pairs.refuted.concat() {
                match self.behind_waits(&mut asker, question, copies) {
                    Ok(race) => pairs.races.extend(race.map(|race| (question.ops, race))),
                    Err(doubt) => report.undecided.push((question.ops.map(|op| launch.ops[op].name.clone()), doubt)),
                }
            }
        }
        if !pairs.races.is_empty() {
            return Report { is_feasible: Some(true), races: pairs.races.into_values().collect(), ..report };
        }
        if feasibility.is_err() && copies > 2 {
            feasibility = self.feasibility(&mut asker, copies);
        }
        (report.is_feasible, report.verdict) = match (feasibility, report.undecided.first()) {
            (Err(doubt @ Doubt::Infeasible(_)), _) => (Some(false), Verdict::Unknown(doubt)),
            (feasibility, Some((_, doubt))) => (feasibility.is_ok().then_some(true), Verdict::Unknown(doubt.clone())),
            (Err(doubt), None) => (None, Verdict::Unknown(doubt)),
            (Ok(()), None) => (Some(true), Verdict::RaceFree),
        };
        report
    }

    /// Asks about every pair with two copies.
    fn first_round(&mut self, asker: &mut Asker, report: &mut Report) -> Pairs {
        let ops = &self.launch.ops;
        let all = (0..ops.len()).flat_map(|x| (x..ops.len()).map(move |y| [x, y]));
        let mut pairs = Pairs::default();
        let mut precheck = if self.precheck { Precheck::new(self.launch) } else { None };
        for pair in all.filter(|pair| self.only_pairs.as_ref().is_none_or(|wanted| wanted.contains(pair))) {
            let mut questions = [false, true].map(|is_within| Question { ops: pair, is_within }).to_vec();
            questions.retain(|question| asker.is_worth_asking(*question, &mut self.fences));
            if questions.is_empty() {
                continue;
            }
            let answer = if pairs.races.len() == MAX_RACES {
                Err(Doubt::Unsupported(format!("{MAX_RACES} races were found, which is the limit")))
            } else if let Err(stop) = asker.solver.spend(1) {
                // Even encoding all the remaining pairs would take too long.
                Err(stop.into())
            } else {
                if let Some(precheck) = &mut precheck {
                    questions.retain(|question| !precheck.refutes(asker, *question));
                }
                first_race(asker, &questions, 2, &mut self.fences)
            };
            match answer {
                Ok(Some(race)) => _ = pairs.races.insert(pair, race),
                Ok(None) if questions.is_empty() || !asker.has_closed() => {}
                Ok(None) => pairs.refuted.push(questions),
                Err(doubt) => report.undecided.push((pair.map(|op| ops[op].name.clone()), doubt)),
            }
        }
        pairs
    }

    /// Asks the refuted pairs again with more copies, and returns the most with which a round finished.
    fn further_rounds(&mut self, asker: &mut Asker, pairs: &mut Pairs, report: &mut Report) -> usize {
        let mut copies = 2;
        while asker.has_closed() && asker.may_hold(copies + 1) {
            if copies == self.copies || !self.ask_again(asker, pairs, copies + 1) {
                report.limits.insert(0, Limit::Instances(copies));
                break;
            }
            copies += 1;
        }
        copies
    }

    /// A pair that so few copies never reach has not been examined. This asks again with the fewest that do reach it.
    fn behind_waits(&mut self, asker: &mut Asker, question: Question, copies: usize) -> Result<Option<Race>, Doubt> {
        let fences = &mut self.fences;
        if asker.can_meet(question, copies, Awaits::MustEnd, fences)?
            || !asker.can_meet(question, copies, Awaits::Ignored, fences)?
        {
            return Ok(None);
        }
        for copies in copies + 1..=MAX_CHAIN {
            if !asker.may_hold(copies) {
                return Ok(None);
            } else if asker.can_meet(question, copies, Awaits::MustEnd, fences)? {
                return first_race(asker, &[question], copies, fences);
            }
        }
        let [first, second] = question.ops.map(|op| &self.launch.ops[op].name);
        let why = format!("`{first}` and `{second}` may meet only behind the waits of more than {MAX_CHAIN} instances");
        asker.may_hold(MAX_CHAIN + 1).then_some(Doubt::Unsupported(why)).map_or(Ok(None), Err)
    }

    /// Whether every refuted pair was settled with this many copies. Those that were not stay refuted for fewer.
    fn ask_again(&mut self, asker: &mut Asker, pairs: &mut Pairs, copies: usize) -> bool {
        let (mut is_finished, mut is_stopped) = (true, false);
        pairs.refuted.retain(|questions| {
            match (!is_stopped).then(|| first_race(asker, questions, copies, &mut self.fences)) {
                Some(Ok(Some(race))) => {
                    pairs.races.insert(questions[0].ops, race);
                    return false;
                }
                Some(Ok(None)) | None => {}
                Some(Err(_)) => (is_finished, is_stopped) = (false, asker.solver.spend(1).is_err()),
            }
            true
        });
        is_finished
    }

    /// Checks that there is an execution of at most this many copies, and one for each await that can start.
    fn feasibility(&mut self, asker: &mut Asker, copies: usize) -> Result<(), Doubt> {
        let ops = &self.launch.ops;
        let awaits = (0..ops.len()).filter(|op| ops[*op].until.is_some());
        let mut verdict = Ok(());
        for op in awaits.map(Some).chain([None]) {
            if op.is_some_and(|op| !asker.may(|encoding| encoding.active(Event { view: 0, op }))) {
                continue;
            }
            let cause = match (asker.can_run(op, copies, &mut self.fences), op) {
                (Ok(false), Some(op)) => {
                    let name = &ops[op].name;
                    format!("the await `{name}` can start, but ends in no execution of up to {copies} instances")
                }
                (Ok(false), None) => {
                    "the launch has no execution: its assumptions and its grid cannot hold together".into()
                }
                (answer, _) => {
                    verdict = verdict.and(answer.map(drop));
                    continue;
                }
            };
            return Err(Doubt::Infeasible(cause));
        }
        verdict
    }
}

/// The pairs of operations that are settled so far.
#[derive(Default)]
struct Pairs {
    races: BTreeMap<[usize; 2], Race>,
    /// The questions of each pair that more copies might answer otherwise.
    refuted: Vec<Vec<Question>>,
}

/// A race under any of the questions. One that is left open matters only if no other finds a race.
fn first_race(
    asker: &mut Asker,
    questions: &[Question],
    copies: usize,
    fences: &mut Fences,
) -> Result<Option<Race>, Doubt> {
    let mut verdict = Ok(None);
    for question in questions {
        match asker.race(*question, [&[]; 2], copies, fences) {
            Ok(None) => {}
            Ok(Some(found)) => match report::race(found, &asker.classes, fences) {
                Ok(race) => return Ok(Some(race)),
                Err(stop) => verdict = Err(stop.into()),
            },
            Err(doubt) => verdict = Err(doubt),
        }
    }
    verdict
}
