//! `check` on JSON.

use crate::args::Check;
use crate::batch::Worker;
use crate::format::loops::{Problem, in_list};
use crate::format::schedule::{Plan, ScheduleFile};
use crate::format::verdict::{RefutationFile, VerdictFile, VerdictList, WitnessFile};
use crate::json::{Name, Pairs};
use crate::report::{Report, Status, timed};
use anyhow::{Result, anyhow};
use legality::{Certificate, Checker, Program, Verdict, Witness};
use omega::{Int, Solver, Stop};

/// Everything that was asked about one schedule.
struct Finding {
    verdict: Verdict,
    certificate: Option<Certificate>,
    all: Option<Vec<Witness>>,
    brute: Option<bool>,
    suggestion: Option<Plan>,
    /// Why something asked for is missing.
    notes: Vec<String>,
}

pub fn answer(args: &Check, text: &str, worker: &mut Worker, report: &mut Report) -> Result<()> {
    let (problem, options) = (Problem::with_schedule(text)?, &args.files.options);
    let (found, stats) = timed(options, || {
        worker.solver.question(|solver| {
            let prepared = problem.subject.program()?.prepare_with(solver)?;
            let mut checker = prepared.checker_with(solver);
            let plans = problem.plans.iter().enumerate();
            let findings = plans
                .map(|(at, plan)| in_list(examine(args, &mut checker, prepared.program(), plan), problem.is_list, at));
            anyhow::Ok((findings.collect::<Result<Vec<_>>>()?, prepared.program().clone()))
        })
    });
    let (findings, program) = found?;
    let mut results = Vec::new();
    for (at, (finding, plan)) in findings.iter().zip(&problem.plans).enumerate() {
        let result = finding.file(args, &program, plan, problem.subject.is_nest());
        report.raise(Status::of(result.legal));
        if options.wants_text() {
            let place = if problem.is_list { format!("schedule {at}: ") } else { String::new() };
            finding.explain(&(Name::prefix(&problem.name) + &place), &result, report)?;
        }
        results.push(result);
    }
    if options.wants_text() {
        stats.iter().for_each(|stats| report.line(stats));
        return Ok(());
    }
    match results.pop_if(|_| !problem.is_list) {
        Some(result) => report.json(&VerdictFile { name: problem.name, stats, ..result }),
        None => report.json(&VerdictList { name: problem.name, results, stats }),
    }
}

fn examine(args: &Check, checker: &mut Checker<&mut Solver>, program: &Program, plan: &Plan) -> Result<Finding> {
    let (verdict, certificate) = if args.proof {
        checker.prove(plan).map(|it| (it.verdict, it.certificate))?
    } else {
        (checker.check(plan)?, None)
    };
    let mut finding = Finding { verdict, certificate, all: None, brute: None, suggestion: None, notes: Vec::new() };
    let mut notes = Vec::new();
    let mut missing = |what: &str, stop: Stop| notes.push(format!("no {what}: {}", args.files.options.reason(stop)));
    if args.brute {
        match checker.brute_force(plan, &sizes(args, program)?)? {
            Verdict::Unknown(stop) => missing("exhaustive check", stop),
            Verdict::Legal => finding.brute = Some(true),
            Verdict::Illegal(witness) => {
                finding.brute = Some(false);
                // A confirmed witness outranks any other verdict.
                if finding.verdict.witness().is_none() {
                    (finding.verdict, finding.certificate) = (Verdict::Illegal(witness), None);
                }
            }
        }
    }
    let is_illegal = finding.verdict.witness().is_some();
    if args.all && is_illegal {
        finding.all = checker.witnesses(plan)?.map_err(|stop| missing("list of witnesses", stop)).ok();
    }
    if let (true, Plan::Tiling(schedule)) = (args.find_legal && is_illegal, plan) {
        finding.suggestion =
            checker.nearest_legal(schedule)?.map_err(|stop| missing("suggestion", stop)).ok().map(Plan::Tiling);
    }
    Ok(Finding { notes, ..finding })
}

fn sizes(args: &Check, program: &Program) -> Result<Vec<Int>> {
    let given: Pairs<&Int> = args
        .params
        .iter()
        .filter(|(name, _)| program.params().contains(name))
        .map(|(name, value)| (name, value))
        .collect();
    let values = given.select(program.params().iter().map(String::as_str));
    Ok(values
        .map_err(|cause| anyhow!("--brute needs --param NAME=VALUE for each parameter: {cause}"))?
        .into_iter()
        .map(|n| (*n).clone())
        .collect())
}

impl Finding {
    fn file(&self, args: &Check, program: &Program, plan: &Plan, is_nest: bool) -> VerdictFile {
        let (legal, stop) = match self.verdict {
            Verdict::Unknown(stop) => (None, Some(args.files.options.reason(stop))),
            _ => (Some(self.verdict.is_known_legal()), None),
        };
        let witness = |witness| WitnessFile::of(witness, is_nest);
        VerdictFile {
            legal,
            method: "omega",
            verified: (legal == Some(false) || self.certificate.is_some()).then_some(true),
            witness: self.verdict.witness().map(witness),
            witnesses: self.all.as_ref().map(|all| all.iter().map(witness).collect()),
            schedule: (legal == Some(true) && matches!(plan, Plan::Tiling(_))).then(|| ScheduleFile::of(plan, program)),
            suggestion: self.suggestion.as_ref().map(|plan| ScheduleFile::of(plan, program)),
            brute: self.brute,
            proofs: self.certificate.as_ref().map(|proofs| proofs.iter().map(RefutationFile::of).collect()),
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
                witnesses.iter().for_each(|witness| report.line(format_args!("{prefix}illegal: {witness}")));
                report.line("  verified by evaluation");
            }
        }
        self.certificate.iter().for_each(|proofs| {
            report.line(format_args!("  verified by {} proofs; --format json shows them", proofs.len()))
        });
        self.brute.iter().for_each(|legal| {
            report.line(format_args!("  the exhaustive check finds it {}", if *legal { "legal" } else { "illegal" }))
        });
        if let Some(suggestion) = &file.suggestion {
            report.line(format_args!("help: this schedule is legal: {}", serde_json::to_string(suggestion)?));
        }
        self.notes.iter().for_each(|note| report.line(format_args!("note: {note}")));
        Ok(())
    }
}
