//! `check` on JSON.

use super::claims::{self, Refuted};
use crate::error::Error;
use crate::json::Name;
use crate::options::{Notation, Options};
use crate::picture::{self, Subject};
use crate::problem::loops::{Problem, in_list};
use crate::problem::schedule::{Plan, PlanFile, ScheduleFile};
use crate::report::{Report, Status, one_line};
use crate::result::verdict::{ClaimFile, METHOD, RefutationFile, VerdictFile, VerdictList, WitnessFile};
use crate::stats::{Stats, timed};
use crate::worker::Worker;
use anyhow::{Result, ensure};
use legality::isl::{IslSchedule, Property};
use legality::{Candidate, Certified, Checker, Prepared, Program, Remedy, Verdict, Witness};
use omega::{Formula, Limits, Outcome, Solver, Stop, System};

/// A note is not worth a long search.
const NOTE_STEPS: u64 = 100_000;

/// Everything that was asked about one schedule.
struct Finding {
    verdict: Verdict,
    proofs: Option<Vec<RefutationFile>>,
    /// Why the verdict is undecided, if a product is the cause.
    open: Option<String>,
    all: Option<Vec<Witness>>,
    brute: Option<bool>,
    suggestion: Option<Plan>,
    conditions: Option<Formula>,
    /// Whether a legal tree's members are coincident, and its bands permutable.
    claims: [Option<claims::Finding>; 2],
    reductions: Option<Vec<String>>,
    /// Why something asked for is missing.
    notes: Vec<String>,
}

/// Whether each schedule of a nest or a program keeps every dependence.
pub fn check(problem: &str, worker: &mut Worker) -> Result<Report, Error> {
    worker.limited(&[(problem, Notation::Json)], "Legal", |Worker { options, solver, .. }| {
        let problem = Problem::with_schedule(problem, solver)?.assuming(&options.assume)?;
        let plans = Vec::from_iter(problem.plans.iter().map(|plan| (plan, None)));
        Inquiry { problem: &problem, plans, is_list: problem.is_list }.answer(None, options, solver)
    })
}

/// A verdict, with the product that left it open if one did.
pub type Decision = (Verdict, Option<String>);

pub fn decide(checker: &mut Checker<&mut Solver>, plan: &Plan) -> Result<Decision> {
    let verdict = if let Plan::Unread(stop) = plan { Verdict::Unknown(*stop) } else { checker.check(plan)? };
    Ok((verdict, checker.open_product().map(String::from)))
}

fn allows_no_sizes(program: &Program) -> bool {
    let (assumption, limits) = (program.assumption(), Limits::default().steps(NOTE_STEPS));
    *assumption != true.into() && Solver::new(limits).solve(&System::from(assumption)) == Outcome::Unsat
}

/// Some schedules of a problem, each with its verdict if that is known already.
pub struct Inquiry<'a> {
    pub problem: &'a Problem,
    pub plans: Vec<(&'a Plan, Option<&'a Decision>)>,
    pub is_list: bool,
}

impl Inquiry<'_> {
    pub fn answer(&self, prepared: Option<&Prepared>, options: &Options, solver: &mut Solver) -> Result<Report> {
        let (found, stats) = timed(options, solver, |solver| {
            solver.question(|solver| match prepared {
                Some(prepared) => self.findings(prepared, options, solver),
                None => self.findings(&self.problem.program()?.prepare_with(solver)?, options, solver),
            })
        });
        let ((findings, program), mut report) = (found?, Report::default());
        if options.svg {
            self.draw(&findings, &program, solver, &mut report)?;
        }
        self.write(findings, &program, stats, options, &mut report).map(|()| report)
    }

    fn findings(&self, prepared: &Prepared, options: &Options, solver: &mut Solver) -> Result<(Vec<Finding>, Program)> {
        let mut checker = prepared.checker_with(&mut *solver);
        let findings = self.plans.iter().enumerate().map(|(at, (plan, known))| {
            in_list(examine(options, &mut checker, prepared.program(), plan, *known), self.is_list, at)
        });
        let mut findings = findings.collect::<Result<Vec<_>>>()?;
        for (finding, (plan, _)) in findings.iter_mut().zip(&self.plans) {
            if finding.verdict.is_known_legal() && !self.problem.reductions.is_empty() {
                match claims::relied_on(self.problem, prepared, plan, solver)? {
                    Ok(names) => finding.reductions = Some(names),
                    // A legal verdict must say what it rests on.
                    Err(stop) => (finding.verdict, finding.proofs) = (Verdict::Unknown(stop), None),
                }
            }
        }
        Ok((findings, prepared.program().clone()))
    }

    fn draw(&self, findings: &[Finding], program: &Program, solver: &mut Solver, report: &mut Report) -> Result<()> {
        let decided = findings.iter().zip(&self.plans).filter(|(it, _)| !matches!(it.verdict, Verdict::Unknown(_)));
        let keyed =
            decided.map(|(finding, (plan, _))| Ok((plan.keys(program)?, plan.context(), finding.verdict.witness())));
        let keyed = keyed.collect::<Result<Vec<_>>>()?;
        let subjects = keyed.iter().map(|(schedule, context, witness)| Subject {
            program,
            schedule,
            context: context.clone(),
            witness: *witness,
        });
        picture::add(&subjects.collect::<Vec<_>>(), solver, report);
        Ok(())
    }

    fn write(
        &self,
        findings: Vec<Finding>,
        program: &Program,
        stats: Option<Stats>,
        options: &Options,
        report: &mut Report,
    ) -> Result<()> {
        let (mut results, name) = (Vec::new(), self.problem.name.clone());
        for (at, (mut finding, (plan, _))) in findings.into_iter().zip(&self.plans).enumerate() {
            let result = finding.file(options, program, plan, self.problem.subject.is_nest());
            report.raise(Status::of(result.legal));
            if options.wants_text() {
                let place = if self.is_list { format!("schedule {at}: ") } else { String::new() };
                finding.explain(&(Name::prefix(&name) + &place), &result, report)?;
            }
            results.push(result);
        }
        if results.iter().all(|it| it.legal == Some(true)) && allows_no_sizes(program) {
            report.note("note: the assumptions allow no sizes at all, so every schedule is legal");
        }
        if options.wants_text() {
            results.is_empty().then(|| report.line(Name::prefix(&name) + "there are no schedules"));
            stats.iter().for_each(|stats| report.line(stats));
            return Ok(());
        }
        match results.pop_if(|_| !self.is_list) {
            Some(result) => report.json(&VerdictFile { name, stats, ..result }),
            None => report.json(&VerdictList { _version: None, name, results, stats }),
        }
    }
}

fn examine(
    options: &Options,
    checker: &mut Checker<&mut Solver>,
    program: &Program,
    plan: &Plan,
    known: Option<&Decision>,
) -> Result<Finding> {
    let is_read = !matches!(plan, Plan::Unread(_));
    let ((verdict, open), certificate) = match known {
        _ if options.proof && is_read && known.is_none_or(|(verdict, _)| verdict.is_known_legal()) => {
            let Certified { verdict, certificate, .. } = checker.prove(plan)?;
            ((verdict, checker.open_product().map(String::from)), certificate)
        }
        Some(known) => {
            // The counts are to be those of deciding it.
            options.stats.then(|| decide(checker, plan)).transpose()?;
            (known.clone(), None)
        }
        None => (decide(checker, plan)?, None),
    };
    let proofs = certificate.map(|proofs| proofs.iter().map(RefutationFile::of).collect()).transpose()?;
    let open = open.map(|product| {
        format!("no witness with exact products was found, and none was ruled out: `{product}` stays open")
    });
    let mut finding = Finding {
        verdict,
        proofs,
        open,
        all: None,
        brute: None,
        suggestion: None,
        conditions: None,
        claims: [None, None],
        reductions: None,
        notes: Vec::new(),
    };
    let mut notes = Vec::new();
    let mut missing = |what: &str, stop: Stop| notes.push(format!("no {what}: {}", options.reason(stop)));
    if options.brute && is_read {
        let sizes = options.sizes(program)?;
        let is_outside = matches!(plan, Plan::Isl(tree) if tree.context().evaluate(&sizes) == Some(false));
        ensure!(!is_outside, "--param: these values lie outside the tree's context");
        match checker.brute_force(plan, &sizes)? {
            Verdict::Unknown(stop) => missing("exhaustive check", stop),
            Verdict::Legal => finding.brute = Some(true),
            Verdict::Illegal(witness) => {
                finding.brute = Some(false);
                // A confirmed witness outranks any other verdict.
                if finding.verdict.witness().is_none() {
                    (finding.verdict, finding.proofs) = (Verdict::Illegal(witness), None);
                }
            }
        }
    }
    if finding.verdict.is_known_legal() {
        finding.claims = [
            claims::examine(checker, plan, Property::Coincident)?,
            claims::examine(checker, plan, Property::Permutable)?,
        ];
        if let Some(stop) = finding.claims.iter().flatten().find_map(|claim| claim.as_ref().err()) {
            missing("verdict on a claim", *stop);
        }
    }
    let is_illegal = finding.verdict.witness().is_some();
    if options.all && is_illegal {
        finding.all = checker.witnesses(plan)?.map_err(|stop| missing("list of witnesses", stop)).ok();
    }
    if options.conditions && !matches!(finding.verdict, Verdict::Unknown(_)) {
        finding.conditions = checker.conditions(plan)?.map_err(|stop| missing("conditions", stop)).ok();
    }
    if options.find_legal && is_illegal {
        match suggest(checker, program, plan) {
            Ok(Remedy::Found(plan)) => finding.suggestion = Some(plan),
            Ok(Remedy::GiveUp(obstruction)) => notes.push(format!("no suggestion: {obstruction}")),
            Ok(Remedy::Unknown(stop)) => missing("suggestion", stop),
            // The schedule has been judged, so it is not at fault.
            Err(error) => notes.push(format!("no suggestion: {error}")),
        }
    }
    Ok(Finding { notes, ..finding })
}

/// A legal schedule in the form of the given one.
fn suggest(checker: &mut Checker<&mut Solver>, program: &Program, plan: &Plan) -> Result<Remedy<Plan>> {
    Ok(match plan {
        Plan::Tiling(schedule) => {
            checker.nearest_legal(schedule)?.map(Plan::Tiling).map_or_else(Remedy::Unknown, Remedy::Found)
        }
        Plan::Keys(keys) => checker.mend(keys)?.map(Plan::Keys),
        Plan::Steps(steps) => checker.mend_steps(steps)?.map(Plan::Steps),
        Plan::Isl(schedule) => checker.mend_isl(schedule)?.map(|repaired| Plan::Isl(repaired.into())),
        Plan::Times(it) => {
            let schedule = IslSchedule::of_times(program, it.times.clone(), &it.parallel)?;
            suggest(checker, program, &Plan::Isl(schedule.into()))?
        }
        Plan::Unread(stop) => Remedy::Unknown(*stop),
    })
}

impl Finding {
    fn file(&mut self, options: &Options, program: &Program, plan: &Plan, is_nest: bool) -> VerdictFile {
        let (legal, stop) = match self.verdict {
            Verdict::Unknown(stop) => (None, Some(self.open.clone().unwrap_or_else(|| options.reason(stop)))),
            _ => (Some(self.verdict.is_known_legal()), None),
        };
        let witness = |witness| WitnessFile::of(witness, is_nest);
        let holds = |at: usize| self.claims[at].as_ref().map(|claim| claim.as_ref().ok().map(Option::is_none));
        let refutation = |at: usize| {
            let Refuted { band, member, witness } = self.claims[at].as_ref()?.as_ref().ok()?.as_ref()?;
            Some(ClaimFile { band: *band, member: *member, witness: WitnessFile::of(witness, is_nest) })
        };
        VerdictFile {
            coincident_holds: holds(0),
            coincident_witness: refutation(0),
            permutable_holds: holds(1),
            permutable_witness: refutation(1),
            reductions: self.reductions.clone(),
            context: claims::context(plan, program),
            legal,
            method: Some(METHOD.into()),
            verified: (legal == Some(false) || self.proofs.is_some()).then_some(true),
            witness: self.verdict.witness().map(witness),
            witnesses: self.all.as_ref().map(|all| all.iter().map(witness).collect()),
            schedule: match plan {
                Plan::Tiling(_) if legal == Some(true) => Some(PlanFile::of(plan, program)),
                // Applying the steps may be what reached the limit.
                Plan::Steps(_)
                    if matches!(self.verdict, Verdict::Unknown(Stop::Time | Stop::Steps | Stop::Cancelled)) =>
                {
                    None
                }
                Plan::Steps(steps) => {
                    steps.keys(program).ok().map(|keys| PlanFile::Own(ScheduleFile::of_keys(&keys, program)))
                }
                _ => None,
            },
            conditions: self.conditions.as_ref().map(|condition| condition.named(program.params()).to_string()),
            suggestion: self.suggestion.as_ref().map(|plan| PlanFile::of(plan, program)),
            brute: self.brute,
            proofs: self.proofs.take(),
            reason: stop.or_else(|| (!self.notes.is_empty()).then(|| self.notes.join("; "))),
            ..VerdictFile::default()
        }
    }

    fn explain(&self, prefix: &str, file: &VerdictFile, report: &mut Report) -> Result<()> {
        match &self.verdict {
            Verdict::Legal => report.line(format_args!("{prefix}legal: the schedule keeps every dependence")),
            Verdict::Unknown(_) => {
                report.line(format_args!("{prefix}undecided: {}", file.reason.as_deref().unwrap_or_default()))
            }
            Verdict::Illegal(first) => {
                let witnesses = self.all.as_deref().unwrap_or(std::slice::from_ref(first));
                for witness in witnesses {
                    report.lines(format_args!("{}illegal: {witness}", one_line(prefix)));
                }
                report.line("  verified by evaluation");
            }
        }
        if let Some(proofs) = &file.proofs {
            report.line(format_args!("  verified by {} proofs; --format json shows them", proofs.len()));
        }
        if let Some(legal) = self.brute {
            report.line(format_args!("  the exhaustive check finds it {}", if legal { "legal" } else { "illegal" }));
        }
        for line in file.schedule.iter().flat_map(PlanFile::lines) {
            report.line(format_args!("  {line}"));
        }
        if let Some(context) = &file.context {
            report.line(format_args!("note: it assumes the tree's context, {context}"));
        }
        if let Some(names) = self.reductions.as_ref().filter(|names| !names.is_empty()) {
            report.line(format_args!("note: it relies on reordering the updates of {}", names.join(", ")));
        }
        for (claim, word) in self.claims.iter().zip(["coincident", "permutable"]) {
            match claim {
                Some(Ok(None)) => report.line(format_args!("  its `{word}` flags hold")),
                Some(Ok(Some(Refuted { band, member, witness }))) => {
                    report.lines(format_args!(
                        "warning: band {band} is not {word} in member {member}; if it were used so, {witness}"
                    ));
                }
                _ => {}
            }
        }
        match file.conditions.as_deref() {
            Some("false") => report.line("note: it is illegal for all values of the parameters"),
            Some("true") | None => {}
            Some(condition) => report.line(format_args!("note: it is legal exactly when {condition}")),
        }
        if let Some(suggestion) = &file.suggestion {
            report.line(format_args!("help: this schedule is legal: {}", serde_json::to_string(suggestion)?));
        }
        for note in &self.notes {
            report.line(format_args!("note: {note}"));
        }
        Ok(())
    }
}
