//! A program that is read once, and then rules on many schedules.
//!
//! A search asks a million times and reads ten of the answers. So a [`Ruling`] holds only the verdict, and
//! [`PreparedProblem::report`] adds the rest of what `check` says when someone wants it.

use crate::command::check::{Decision, Inquiry, decide};
use crate::error::{Error, refusing};
use crate::json;
use crate::problem::loops::{Problem, Subject};
use crate::problem::rows::{Rows, whole_statements};
use crate::problem::schedule::{Plan, PlanFile};
use crate::report::Report;
use crate::worker::Worker;
use anyhow::Context;
use legality::{Checker, Prepared, Program, Statement, Verdict};
use omega::Solver;

/// The input of `check`, ready for any number of schedules. Threads may share it.
///
/// ```
/// use formats::{PreparedProblem, Proposal, Worker, omega::Solver};
///
/// let mut solver = Solver::default();
/// let text = r#"{"Program": {"Params": ["N"], "Statements": [
///     {"Name": "S", "Iters": ["i"], "Domain": "0 < i < N", "Order": ["i"], "Writes": ["A[i]"], "Reads": ["A[i - 1]"]}
/// ]}}"#;
/// let problem = PreparedProblem::parse(text, &[], &mut solver)?;
/// let ruling = problem.rule(&Proposal::Isl("{ S[i] -> [-i] }".into()), &mut solver)?;
/// assert_eq!(ruling.is_legal(), Some(false));
/// assert!(problem.report(&ruling, &mut Worker::default())?.text().contains(r#""Kind":"flow""#));
/// # Ok::<(), formats::Error>(())
/// ```
pub struct PreparedProblem {
    problem: Problem,
    prepared: Prepared,
}

/// A schedule that has not been read yet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Proposal {
    /// An isl map or tree.
    Isl(String),
    /// What `Schedule` may hold in a file.
    Json(String),
    /// Rows of integers.
    Rows(Rows),
    /// The problem's own schedule at this position.
    Own(usize),
}

/// The verdict on a [`Proposal`].
#[derive(Clone, Debug)]
pub struct Ruling {
    plan: Plan,
    decision: Decision,
}

impl Ruling {
    /// `None` means undecided.
    pub fn is_legal(&self) -> Option<bool> {
        match &self.decision.0 {
            Verdict::Unknown(_) => None,
            verdict => Some(verdict.is_known_legal()),
        }
    }
}

impl std::fmt::Debug for PreparedProblem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PreparedProblem").field("prepared", &self.prepared).finish_non_exhaustive()
    }
}

impl PreparedProblem {
    /// Reads a problem, which needs no schedule, and adds conditions on its parameters.
    pub fn parse(text: &str, assume: &[String], solver: &mut Solver) -> Result<PreparedProblem, Error> {
        refusing(|| PreparedProblem::of(Problem::parse_with(text, solver)?.assuming(assume)?, solver))
    }

    /// The problem of a program alone.
    pub fn new(program: Program, solver: &mut Solver) -> Result<PreparedProblem, Error> {
        let (subject, plans, reductions) = (Subject::Program(program), Vec::new(), Vec::new());
        refusing(|| PreparedProblem::of(Problem { name: None, subject, plans, is_list: false, reductions }, solver))
    }

    fn of(problem: Problem, solver: &mut Solver) -> anyhow::Result<PreparedProblem> {
        Ok(PreparedProblem { prepared: problem.program()?.prepare_with(solver)?, problem })
    }

    /// The names of the parameters.
    pub fn params(&self) -> &[String] {
        self.prepared.program().params()
    }

    /// The statements that a schedule orders.
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        whole_statements(self.prepared.program())
    }

    /// How many schedules the problem has of its own, and whether they are a list of `Schedules`.
    pub fn own_schedules(&self) -> (usize, bool) {
        (self.problem.plans.len(), self.problem.is_list)
    }

    /// Whether the schedule is legal.
    pub fn rule(&self, proposal: &Proposal, solver: &mut Solver) -> Result<Ruling, Error> {
        solver.question(|solver| self.rule_with(proposal, &mut self.prepared.checker_with(solver)))
    }

    /// As [`PreparedProblem::rule`] on each, but faster, since similar schedules share work.
    pub fn rule_each(&self, proposals: &[Proposal], solver: &mut Solver) -> Vec<Result<Ruling, Error>> {
        let mut checker = self.prepared.checker_with(solver);
        proposals.iter().map(|proposal| self.rule_with(proposal, &mut checker)).collect()
    }

    fn rule_with(&self, proposal: &Proposal, checker: &mut Checker<&mut Solver>) -> Result<Ruling, Error> {
        let program = self.prepared.program();
        refusing(|| {
            let plan = match proposal {
                Proposal::Isl(text) => Plan::of_isl(checker.read_isl(text))?,
                Proposal::Json(text) => match json::parse(text).context("Schedule")? {
                    PlanFile::Isl(text) => Plan::of_isl(checker.read_isl(&text))?,
                    PlanFile::Own(file) => file.read(|| Ok(program.clone()), None)?,
                },
                Proposal::Rows(rows) => rows.read(program)?,
                Proposal::Own(at) => self.problem.plans.get(*at).context("the problem has no `Schedule`")?.clone(),
            };
            Ok(Ruling { decision: decide(checker, &plan)?, plan })
        })
    }

    /// What `check` says of a schedule that this problem has ruled on. It adds what the worker's options ask for.
    pub fn report(&self, ruling: &Ruling, worker: &mut Worker) -> Result<Report, Error> {
        let plans = vec![(&ruling.plan, Some(&ruling.decision))];
        let inquiry = Inquiry { problem: &self.problem, plans, is_list: false };
        refusing(|| inquiry.answer(Some(&self.prepared), &worker.options, &mut worker.solver))
    }
}
