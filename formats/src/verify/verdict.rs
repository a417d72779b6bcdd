//! The claims of `check`.

use super::audit::{Audit, Claim, Fault, refuted, require};
use crate::command::claims;
use crate::json;
use crate::options::Options;
use crate::problem::loops::{Problem, in_list};
use crate::problem::schedule::{Plan, PlanFile};
use crate::result::verdict::{ClaimFile, METHOD, RefutationFile, VerdictFile, VerdictList, WitnessFile};
use anyhow::Result;
use legality::isl::Property;
use legality::{Candidate, Checker, Prepared, Program, Rejection, Verdict};
use omega::{Formula, Names, Solver, System, Validity};
use rustc_hash::FxHashSet;

const NO_TREE: &str = "the schedule is no tree";

/// With the result comes whether it has `Results`.
pub fn verdicts(
    problem: &Problem,
    (result, is_list): (&str, bool),
    solver: &mut Solver,
    audit: &mut Audit,
) -> Result<()> {
    let prepared = problem.program()?.prepare_with(solver)?;
    // A limit that ends the reading leaves one open verdict for the whole list.
    if problem.is_list && !is_list && json::parse(result).is_ok_and(|it: VerdictFile| it.legal.is_none()) {
        audit.undecided();
        return Ok(());
    }
    let results = if problem.is_list {
        let VerdictList { _version, name, results, stats } = audit.read(result)?;
        audit.heading(name, false, stats.is_some());
        let counts = format!("there are {} results for {} schedules", results.len(), problem.plans.len());
        audit.certified("Results", require(results.len() == problem.plans.len(), counts));
        results
    } else {
        vec![audit.read(result)?]
    };
    for (at, (plan, result)) in problem.plans.iter().zip(results).enumerate() {
        if problem.is_list {
            audit.place = format!("schedule {at}: ");
        }
        let mut case = Case { problem, prepared: &prepared, plan, solver };
        in_list(case.verdict(result, audit), problem.is_list, at)?;
    }
    if problem.is_list {
        audit.summary = format!("all {} verdicts hold", problem.plans.len());
    }
    Ok(())
}

/// One schedule of the problem.
struct Case<'a> {
    prepared: &'a Prepared,
    plan: &'a Plan,
    problem: &'a Problem,
    solver: &'a mut Solver,
}

fn is_legal(verdict: Verdict) -> Result<bool, Fault> {
    match verdict {
        Verdict::Legal => Ok(true),
        Verdict::Illegal(_) => Ok(false),
        Verdict::Unknown(stop) => Err(stop.into()),
    }
}

fn agrees(stated: bool, found: bool) -> Claim {
    require(stated == found, if found { "the schedule is legal" } else { "the schedule is illegal" })
}

fn is_valid(validity: Validity, otherwise: &str) -> Claim {
    match validity {
        Validity::Holds => Ok(()),
        Validity::Fails(_) => Err(refuted(otherwise)),
        Validity::Unknown(stop) => Err(stop.into()),
    }
}

impl<'a> Case<'a> {
    fn program(&self) -> &'a Program {
        self.prepared.program()
    }

    fn checker(&mut self) -> Checker<'a, &mut Solver> {
        self.prepared.checker_with(&mut *self.solver)
    }

    fn verdict(&mut self, result: VerdictFile, audit: &mut Audit) -> Result<()> {
        // An empty certificate is the cheapest way to learn whether the schedule fits its program.
        let plan = self.plan;
        if let Err(Rejection::Input(error)) = self.checker().verify(plan, &[]) {
            return Err(error.into());
        }
        let VerdictFile {
            _version,
            name,
            legal,
            method,
            verified,
            witness,
            witnesses,
            coincident_holds,
            coincident_witness,
            permutable_holds,
            permutable_witness,
            reductions,
            context,
            schedule,
            suggestion,
            conditions,
            brute,
            proofs,
            reason,
            stats,
        } = result;
        audit.heading(name, reason.is_some(), stats.is_some());
        if let Some(method) = method {
            audit.certified("Method", require(method == METHOD, format!("the only method is `{METHOD}`")));
        }
        if let Some(witness) = &witness {
            audit.certified("Witness", self.confirm(witness, self.plan).map(drop));
        }
        if let Some(proofs) = &proofs {
            let certificate = proofs.iter().map(RefutationFile::read).collect::<Result<Vec<_>>>()?;
            audit.certified("Proofs", self.checker().verify(plan, &certificate).map_err(Fault::from));
        }
        // What the certificates show, if they hold. At most one of the two can.
        let shown = witness.as_ref().map(|_| false).or(proofs.as_ref().map(|_| true));
        match (legal, shown) {
            (None, _) => audit.undecided(),
            (Some(stated), Some(shown)) => audit.certified("Legal", agrees(stated, shown)),
            (Some(stated), None) => {
                let found = is_legal(self.checker().check(plan)?);
                audit.recomputed("Legal", found.and_then(|found| agrees(stated, found)));
            }
        }
        audit.summary = match (shown, legal) {
            (Some(false), _) => "the witness shows that the schedule is illegal",
            (Some(true), _) => "the proofs show that the schedule is legal",
            (None, Some(true)) => "the schedule is legal",
            (None, _) => "the schedule is illegal",
        }
        .into();
        match (verified, shown) {
            (Some(verified), Some(_)) => audit.certified("Verified", require(verified, "the certificate holds")),
            // It speaks of a certificate that has been taken out.
            _ => audit.remark("Verified", verified.is_some()),
        }
        if let Some(all) = &witnesses {
            audit.recomputed("Witnesses", self.lists_every_pair(all));
        }
        let claims = [
            (Property::Coincident, ["CoincidentHolds", "CoincidentWitness"], coincident_holds, coincident_witness),
            (Property::Permutable, ["PermutableHolds", "PermutableWitness"], permutable_holds, permutable_witness),
        ];
        for (property, keys, holds, witness) in claims {
            witness.iter().for_each(|witness| audit.certified(keys[1], self.refutes(witness, property)));
            match (holds, witness) {
                (Some(Some(holds)), Some(_)) => audit.certified(keys[0], require(!holds, "a witness refutes it")),
                (Some(Some(holds)), None) => audit.recomputed(keys[0], self.has_property(property, holds)),
                (holds, _) => audit.remark(keys[0], holds.is_some()),
            }
        }
        let assumed = claims::context(self.plan, self.program());
        if context.is_some() || (assumed.is_some() && legal.is_some()) {
            audit.recomputed("Context", require(context == assumed, "the tree assumes something else"));
        }
        // A legal verdict without the key says that it relies on none.
        if let Some(stated) = reductions.or((legal == Some(true) && !self.problem.reductions.is_empty()).then(Vec::new))
        {
            let found = claims::relied_on(self.problem, self.prepared, self.plan, self.solver)?.map_err(Fault::from);
            audit.recomputed("Reductions", found.and_then(|found| require(found == stated, "it reorders others")));
        }
        if let Some(stated) = schedule {
            audit.recomputed("Schedule", self.has_keys(stated));
        }
        if let Some(suggestion) = suggestion {
            audit.recomputed("Suggestion", self.allows(suggestion));
        }
        if let Some(stated) = &conditions {
            audit.recomputed(
                "Conditions",
                self.is_legal_exactly_when(stated).map_err(|fault| match fault {
                    Fault::False(why) => {
                        refuted(format!("{why}; if it was found under `--assume`, give the same here"))
                    }
                    open => open,
                }),
            );
        }
        if let Some(stated) = brute {
            audit.recomputed("Brute", self.brute_force_gives(stated, audit.options));
        }
        Ok(())
    }

    /// The witness as evaluation finds it, if the stated one is right.
    fn confirm(&self, stated: &WitnessFile, schedule: &impl Candidate) -> Result<WitnessFile, Fault> {
        let (params, [src, dst]) = stated.claim(self.program()).map_err(refuted)?;
        let truth = self.program().confirm(schedule, &params, src, dst).map_err(refuted)?;
        let truth = WitnessFile::of(&truth, self.problem.subject.is_nest());
        stated.misstated(&truth).map_or(Ok(truth), |key| Err(refuted(format!("its `{key}` is wrong"))))
    }

    fn refutes(&self, ClaimFile { band, member, witness }: &ClaimFile, property: Property) -> Claim {
        let Plan::Isl(schedule) = self.plan else { return Err(refuted(NO_TREE)) };
        let claim = schedule.claims().find(|it| (it.property, it.band, it.member) == (property, *band, *member));
        self.confirm(witness, &claim.ok_or_else(|| refuted("the tree makes no such claim"))?).map(drop)
    }

    fn has_property(&mut self, property: Property, stated: bool) -> Claim {
        let plan = self.plan;
        let found = claims::examine(&mut self.checker(), plan, property)
            .map_err(refuted)?
            .ok_or_else(|| refuted(NO_TREE))??;
        require(found.is_none() == stated, if stated { "a flag is false" } else { "the flags are true" })
    }

    fn lists_every_pair(&mut self, stated: &[WitnessFile]) -> Claim {
        let listed = stated.iter().map(|witness| self.confirm(witness, self.plan).map(|truth| truth.pair()));
        let (listed, plan) = (listed.collect::<Result<FxHashSet<_>, _>>()?, self.plan);
        let found = self.checker().witnesses(plan)??;
        let mut pairs = found.iter().map(|witness| WitnessFile::of(witness, self.problem.subject.is_nest()).pair());
        pairs.find(|pair| !listed.contains(pair)).map_or(Ok(()), |pair| Err(refuted(format!("it lacks {pair}"))))
    }

    fn read(&mut self, schedule: PlanFile) -> Result<Plan, Fault> {
        let program = self.program();
        schedule.read(|| Ok(program.clone()), None, self.solver).map_err(|error| refuted(format!("{error:#}")))
    }

    fn has_keys(&mut self, stated: PlanFile) -> Claim {
        const OTHER: &str = "the problem's schedule has other keys";
        let (program, stated) = (self.program(), self.read(stated)?);
        if let (Plan::Tiling(stated), Plan::Tiling(own)) = (&stated, self.plan) {
            return require(stated == own, "the problem has another tiling");
        }
        let [stated, own] = [&stated, self.plan].map(|plan| plan.keys(program));
        let (stated, own) = (stated?, own?);
        for at in 0..program.statements().len() {
            require(stated.parallel_positions(at) == own.parallel_positions(at), OTHER)?;
            require(stated.key(at).len() == own.key(at).len(), OTHER)?;
            for (stated, own) in stated.key(at).iter().zip(own.key(at)).filter(|(stated, own)| stated != own) {
                is_valid(self.solver.implies(&true.into(), &stated.equals(own)), OTHER)?;
            }
        }
        Ok(())
    }

    fn allows(&mut self, suggestion: PlanFile) -> Claim {
        let plan = self.read(suggestion)?;
        require(is_legal(self.checker().check(&plan)?)?, "it is illegal")?;
        let asked = self.program().assumption().clone().and(self.plan.context());
        is_valid(self.solver.implies(&asked, &plan.context()), "its context leaves some sizes out")?;
        for property in [Property::Coincident, Property::Permutable] {
            let found = claims::examine(&mut self.checker(), &plan, property).map_err(refuted)?.transpose()?;
            require(found.flatten().is_none(), "a flag of its tree is false")?;
        }
        Ok(())
    }

    /// The values of the parameters that the assumption allows and at which the schedule is legal.
    fn legal_sizes(&mut self) -> Result<Formula, Fault> {
        let plan = self.plan;
        Ok(self.checker().conditions(plan)??.and(self.program().assumption().clone()))
    }

    fn is_legal_exactly_when(&mut self, stated: &str) -> Claim {
        let names = Names::new(self.program().params()).map_err(refuted)?;
        let stated = Formula::parse(stated, &names).map_err(refuted)?.and(self.program().assumption().clone());
        let truth = self.legal_sizes()?;
        is_valid(self.solver.equivalent(&stated, &truth), "the schedule is legal for other parameters")
    }

    /// A result does not say at which sizes it ran every instance. Unless the options do, any will serve.
    fn brute_force_gives(&mut self, stated: bool, options: &Options) -> Claim {
        let (program, plan) = (self.program(), self.plan);
        if !options.params.is_empty() {
            let sizes = options.sizes(program).map_err(|error| Fault::Open(error.to_string()))?;
            let found = self.checker().brute_force(plan, &sizes).map_err(|error| Fault::Open(error.to_string()))?;
            return agrees(stated, is_legal(found)?);
        }
        if is_legal(self.checker().check(plan)?)? {
            return agrees(stated, true);
        }
        if !stated {
            return Ok(());
        }
        let mut sizes = System::new();
        sizes.require(self.legal_sizes()?);
        require(self.solver.solve(&sizes).decided()?.is_some(), "the schedule is illegal at all sizes")
    }
}
