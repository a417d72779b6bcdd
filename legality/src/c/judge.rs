//! Judges a stack of directives.
//!
//! Every access of the nest becomes a statement, and the checker lists each pair that the new order
//! breaks. The clauses then excuse some: both writes of `t` under `private(t)`, say. A pair of exact
//! accesses that is left makes the directives illegal. If only inexact ones are left, it is undecided.

use super::affine::{FIRST_PARAM, Scope};
use super::clauses::{self, Directive, Request, Team, Transform};
use super::region::{Numbering, Region, array_names};
use super::sharing::{self, Standing};
use super::site::{self, Assumed, Site};
use super::stack::{self, Keys};
use super::tokens::{Refusal, Span};
use super::tree::{Id, Stmt};
use super::{Conflict, Finding, Judgement, Source, hints, walk};
use crate::{AffineSchedule, Breach, Error, Program, Reference, Witness};
use omega::{Formula, Int, Solver, Term, Var};
use rustc_hash::FxHashSet;

pub(super) fn check(source: &Source, assumed: &[String], solver: &mut Solver) -> Result<Vec<Finding>, Error> {
    let (tokens, mut findings, mut assumptions) = (&source.tokens, Vec::new(), Assumed::new(assumed));
    let is_of_loop = |at: usize| tokens.pragma(at).is_some_and(|pragma| pragma.is_of_loop);
    site::each(
        source,
        assumed,
        |pragma| pragma.is_of_loop,
        |at, site| {
            if is_of_loop(at.wrapping_sub(1)) {
                return;
            }
            let directives = (at..).take_while(|at| is_of_loop(*at)).map(|at| tokens.excerpt(Span::at(at))).collect();
            let mut finding = Finding {
                directives,
                judgement: Judgement::Legal(Vec::new()),
                hints: Vec::new(),
                notes: Vec::new(),
                model: None,
            };
            let judgement = site.and_then(|site| {
                solver.question(|solver| Case::judge(source, &site, &mut assumptions, solver, &mut finding))
            });
            finding.judgement = judgement.unwrap_or_else(|refusal| Judgement::Unknown(tokens.obstacle(refusal)));
            findings.push(finding);
        },
    );
    assumptions.finish().map(|()| findings)
}

/// A nest that has been read, ready to be tried under any clauses.
pub(super) struct Case<'c, 'f> {
    source: &'c Source<'c>,
    pub scope: Scope<'f>,
    nest: &'f Stmt,
    /// The nest before its subscripts were split.
    pub region: Region,
    pub request: Request,
}

/// What one set of directives does to a nest.
pub(super) struct Trial {
    pub region: Region,
    pub keys: Vec<Keys>,
    /// The broken pairs that no clause excuses: the two accesses, a witness, and why it is in doubt.
    pub broken: Vec<Broken>,
    pub trusted: Vec<String>,
    pub program: Program,
    pub schedule: AffineSchedule,
    /// For each of the program's parameters, the scope's variable.
    pub params: Vec<Var>,
}

pub(super) struct Broken {
    pub accesses: [usize; 2],
    pub witness: Witness,
    pub doubt: Option<(usize, &'static str)>,
}

impl Trial {
    /// The values of the subscripts that a witness's first access is written with.
    fn flat_element(&self, Witness { src, params, .. }: &Witness) -> Option<Vec<Int>> {
        let value = |var: Var| self.params.binary_search(&var).map_or(src.iter.get(var.index()), |at| params.get(at));
        self.region.accesses[src.site.statement].flat.iter().map(|flat| flat.as_ref()?.evaluate(value)).collect()
    }
}

impl<'c, 'f> Case<'c, 'f> {
    /// The verdict. The finding gets its notes, hints and model.
    fn judge(
        source: &'c Source<'c>,
        site: &Site<'f>,
        assumed: &mut Assumed,
        solver: &'f mut Solver,
        finding: &mut Finding,
    ) -> Result<Judgement, Refusal>
    where
        'c: 'f,
    {
        let tokens = &source.tokens;
        let stacked = |statement: &'f Stmt| Directive::of(statement, tokens).filter(|it| it.pragma.is_of_loop);
        let stack: Vec<Directive> =
            std::iter::successors(stacked(site.statement), |above| stacked(above.statement)).collect();
        let (Some(top), Some(bottom)) = (stack.first(), stack.last()) else {
            return Err(Refusal::new(site.statement.span, "the directive cannot be read"));
        };
        let team = Team::around(site, *top, tokens)?;
        let mut scope =
            site.scope(solver, bottom.statement.span, team.iter().flat_map(|team| team.varying(site)).collect());
        let mut assumptions = site.assume(source, &mut scope, assumed)?;
        let request = clauses::request(&stack, team.as_ref(), &mut scope);
        let read = request.and_then(|request| {
            Ok((request, walk::region(&mut scope, tokens, std::slice::from_ref(bottom.statement))?))
        });
        let (request, region) = scope.stop.map_or(read, |stop| Err(Refusal::stopped(top.span, stop)))?;
        if request.transforms.iter().any(|(_, transform)| matches!(transform, Transform::Stripe(_))) {
            finding.notes.push(
                "this is `stripe` as OpenMP 6.0 defines it; clang 22.1 runs it in the order of `tile` instead".into(),
            );
        }
        let mut case = Case { source, scope, nest: bottom.statement, region, request };
        let trial = case.attempt(&case.request.clone(), true.into())?;
        finding.model = Some((trial.program.clone(), trial.schedule.clone()));
        let judgement = match trial.broken.iter().min_by_key(|it| (it.doubt.is_some(), it.witness.kind)) {
            None => {
                assumptions.extend(
                    sharing::assumptions(case.scope.function, &trial.region, &case.region)
                        .into_iter()
                        .chain(trial.trusted),
                );
                return Ok(Judgement::Legal(assumptions));
            }
            Some(Broken { doubt: Some((at, why)), .. }) => {
                let span = trial.region.accesses[*at].span;
                let cause = format!(
                    "`{}` may conflict with an access in another iteration, but {why}",
                    tokens.excerpt(span).text
                );
                Judgement::Unknown(tokens.obstacle(Refusal::new(span, cause)))
            }
            Some(Broken { accesses, witness, .. }) => {
                let is_race = case.request.together.is_some()
                    && (case.request.transforms.is_empty() || !matches!(witness.breach, Breach::Reversed(_)));
                let element = trial.flat_element(witness).unwrap_or_else(|| witness.element.clone());
                let accesses = accesses.map(|at| tokens.excerpt(trial.region.accesses[at].span));
                Judgement::Illegal(Conflict { witness: witness.clone(), element, accesses, is_race }.into())
            }
        };
        finding.hints = hints::find(&mut case, &trial);
        Ok(judgement)
    }

    /// Tries some directives on the nest, where one more condition on the parameters holds.
    pub fn attempt(&mut self, request: &Request, condition: Formula) -> Result<Trial, Refusal> {
        let top = request
            .together
            .as_ref()
            .map(|it| it.span)
            .or(request.transforms.last().map(|it| it.0))
            .unwrap_or_default();
        let mut region = self.region.clone();
        let keys = stack::keys(request, self.nest, &region)?;
        region.context = region.context.and(condition);
        self.keep_memory(&mut region, &keys)?;
        region.delinearise(&mut self.scope, Region::is_written);
        sharing::widen(self.scope.function, &mut region)
            .ok_or_else(|| Refusal::new(top, "too many accesses go through pointers that the function sets"))?;
        let standings = sharing::standings(&mut self.scope, &mut region, request);
        let (program, schedules, params) = self.model(&region, &keys, request);
        let too_large = |error: Error| Refusal::new(top, error.to_string());
        let prepared = program.prepare_with(self.scope.solver).map_err(too_large)?;
        let mut trial = Trial {
            region,
            keys,
            broken: Vec::new(),
            trusted: Vec::new(),
            program,
            schedule: schedules[0].clone(),
            params,
        };
        for schedule in &schedules {
            let witnesses = prepared.checker_with(&mut *self.scope.solver).witnesses(schedule).map_err(too_large)?;
            for witness in witnesses.map_err(|stop| Refusal::stopped(top, stop))? {
                let accesses = [witness.src.site.statement, witness.dst.site.statement];
                match sharing::excuse(&standings, request, accesses.map(|at| &trial.region.accesses[at])) {
                    Standing::Excused(trust) => trial.trusted.extend(trust.filter(|it| !trial.trusted.contains(it))),
                    standing => {
                        let inexact =
                            accesses.into_iter().find_map(|at| Some((at, trial.region.accesses[at].inexact?)));
                        let doubt =
                            if let Standing::Doubtful(why) = standing { Some((accesses[1], why)) } else { inexact };
                        trial.broken.push(Broken { accesses, witness, doubt });
                    }
                }
            }
        }
        self.scope.stop.map_or(Ok(trial), |stop| Err(Refusal::stopped(top, stop)))
    }

    /// Drops the accesses that cannot be part of a broken pair.
    fn keep_memory(&self, region: &mut Region, keys: &[Keys]) -> Result<(), Refusal> {
        let symbols = &self.scope.function.symbols;
        let wild = region.accesses.iter().filter(|access| symbols[access.symbol].is_wild);
        let (has_wild, wild_write) =
            (wild.clone().count() > 0, wild.clone().find(|access| access.is_write).map(|access| access.span));
        let mut fixed = self.scope.params.iter().chain(region.loops.iter().map(|level| &level.counter));
        if let Some((span, id)) = wild_write.zip(fixed.find(|id| symbols[**id].is_address_taken)) {
            return Err(Refusal::new(
                span,
                format!("a write through a pointer that the function sets may change `{}`", symbols[*id].name),
            ));
        }
        let affected: Vec<usize> = keys.iter().flat_map(|keys| &keys.affected).copied().collect();
        let is_counter = |id: Id| affected.iter().any(|level| region.loops[*level].counter == id);
        if let Some(stray) = region.accesses.iter().find(|access| access.starts.is_none() && is_counter(access.symbol))
        {
            let cause = format!("the counter `{}` is used outside its own loop", symbols[stray.symbol].name);
            return Err(Refusal::new(stray.span, cause));
        }
        let written: FxHashSet<Id> = region.accesses.iter().filter(|it| it.is_write).map(|it| it.symbol).collect();
        let locals: FxHashSet<Id> = region.locals.iter().map(|(id, _)| *id).collect();
        region.accesses.retain(|access| {
            let symbol = &symbols[access.symbol];
            !access.starts.is_some_and(|level| affected.contains(&level))
                && (symbol.is_wild || !locals.contains(&access.symbol))
                && (written.contains(&access.symbol) || (has_wild && symbol.is_reachable()))
        });
        Ok(())
    }

    /// The program, the orders that it must be legal under, and its parameters.
    fn model(&self, region: &Region, keys: &[Keys], request: &Request) -> (Program, Vec<AffineSchedule>, Vec<Var>) {
        let function = self.scope.function;
        // Under `safelen`, vectors may start at any iteration: that is one more parameter.
        let together = request.together.as_ref();
        let safelen = together.filter(|it| it.is_in_step).and_then(|it| it.safelen);
        let offset = Var::at(FIRST_PARAM + self.scope.params.len());
        let context = region.context.clone().and(safelen.map_or(true.into(), |length| offset.within(0..=length - 1)));
        let names: Vec<&str> =
            self.scope.params.iter().map(|id| &function.symbols[*id].name[..]).chain([super::VECTOR_OFFSET]).collect();
        let numbers = region.loops.iter().filter_map(|level| level.number.clone());
        let loops: Vec<Term> = keys.iter().flat_map(Keys::terms).chain(numbers).collect();
        let subscripts = region.accesses.iter().flat_map(|access| access.subscripts.iter().flatten());
        let numbering = Numbering::new(
            function,
            &names,
            subscripts.chain(&loops),
            region.accesses.iter().map(|it| &it.domain).chain([&context]),
        );
        let arrays = array_names(function, region.accesses.iter().map(|access| access.symbol));

        let (mut statements, mut in_order, mut in_step) = (Vec::new(), Vec::new(), Vec::new());
        for (serial, access) in region.accesses.iter().enumerate() {
            let slot = &region.slots[access.slot];
            let free: Vec<Term> = (slot.loops.len()..)
                .map(|at| Var::at(at).into())
                .take(access.subscripts.iter().filter(|it| it.is_none()).count())
                .collect();
            let mut statement =
                numbering.statement(format!("S{serial}"), region, access.slot, &access.domain, free.len());
            let mut unused = free.iter().cloned();
            let subscripts = numbering
                .terms(access.subscripts.iter().filter_map(|subscript| subscript.clone().or_else(|| unused.next())));
            let text = self.source.tokens.excerpt(access.span).text;
            statement
                .references
                .push(Reference::new(arrays[&access.symbol].clone(), subscripts, access.is_write).written_as(text));
            let within: Vec<Term> = [serial.into()].into_iter().chain(free).collect();
            statement.order.extend(numbering.terms(within.clone()));
            statements.push(statement);

            let own = keys.iter().find(|keys| keys.affected.first() == slot.loops.first()).unwrap_or(&keys[0]);
            let (outer, depth) = (own.terms(), own.affected.len());
            in_order.push(
                numbering.terms(
                    [
                        outer.clone(),
                        region.order(access.slot, depth, |level| vec![level.order.clone()]),
                        within.clone(),
                    ]
                    .concat(),
                ),
            );
            if let Some(together) = together.filter(|it| it.is_in_step) {
                let vector = safelen.and_then(|length| (&outer[0] + offset).floor_div(length).ok());
                // Where lanes start at unknown values, any of them may be ahead: so the later one is.
                let later_first = || outer[..together.collapse].iter().map(|number| -number.clone());
                let body = region.order(access.slot, depth, |level| match &level.number {
                    Some(number) => vec![number.clone()],
                    None => later_first().chain([level.order.clone()]).collect(),
                });
                in_step.push(
                    numbering
                        .terms([Vec::from_iter(vector), outer[together.collapse..].to_vec(), body, within].concat()),
                );
            }
        }
        let program = numbering.program(&context, statements);
        let in_order = AffineSchedule::of(&program, in_order);
        let schedules = match together {
            _ if program.statements().is_empty() => vec![in_order],
            Some(together) if together.is_in_step => vec![AffineSchedule::of(&program, in_step), in_order],
            Some(together) => vec![in_order.parallel(0..together.collapse)],
            None => vec![in_order],
        };
        (program, schedules, numbering.params)
    }
}
