//! Turns `#pragma scop` regions into programs, with a statement for each C statement or initialiser.
//!
//! `for (i = 0; i < n; i++) { double t = a[i]; b[i] = t; }` gives `S0`, which writes `t[i]`, and `S1`: a
//! variable declared in a loop has an element for each iteration. Accesses under an affine `?:` go into a
//! statement of their own just before, such as `S1_1`, whose domain has the condition.

use super::flow::{Access, Choices, File, FrameKind, Learnt, Pointer, Role, Step};
use super::ir::{Refusal, Span};
use super::omp::{self, Export, Judge, settled, settled_domain};
use super::read::Tokens;
use super::report::Scop;
use super::rulings::{Assumed, unreached};
use crate::{Error, Program, Reference, Statement};
use omega::{Formula, Names, Solver, Stop, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, hash_map::Entry};

pub fn of_file(file: File, tokens: &Tokens, texts: &[String], solver: &mut Solver) -> Result<Vec<Scop>, Error> {
    let starts = tokens.pragmas.iter().filter(|(_, pragma)| pragma.is_scop() && pragma.name == "scop");
    let mut programs: BTreeMap<usize, Result<Program, Vec<Refusal>>> =
        starts.map(|(at, _)| (*at, Err(vec![unreached(file, *at)]))).collect();
    let mut assumed = Assumed::new(texts);
    for function in &file.unit.functions {
        let range = function.body.span.first..=function.body.span.last;
        if programs.range(range.clone()).next().is_none() {
            continue;
        }
        let mut choices = Choices { assumed: texts.to_vec(), is_sequential: true, ..Choices::default() };
        let is_scop = |trace: &super::flow::Trace, id: usize| matches!(trace.frames[id].kind, FrameKind::Scop);
        omp::each_root(
            file,
            function,
            (&mut choices, &mut Learnt::default()),
            solver,
            &is_scop,
            &mut program,
            &mut |trace, results| {
                assumed.note(trace);
                for (at, program) in programs.range_mut(range.clone()) {
                    let unended = Refusal::new(Span::at(*at), "there is no `#pragma endscop` in the same block");
                    *program = Err(vec![trace.refusal.clone().unwrap_or(unended)]);
                }
                for (root, outcome, program) in results {
                    programs.insert(
                        trace.frames[root].span.first,
                        program.flatten().filter(|_| outcome.obstacles.is_empty()).ok_or(outcome.obstacles),
                    );
                }
            },
        );
    }
    let obstacles = |refusals: Vec<Refusal>| refusals.into_iter().map(|refusal| tokens.obstacle(refusal)).collect();
    assumed.finish().map(|()| {
        programs
            .into_iter()
            .map(|(at, it)| Scop { location: tokens.location(at), program: it.map_err(obstacles) })
            .collect()
    })
}

/// Whether a variable is a counter or a size, which is all that a program can speak of.
fn is_plain(judge: &Judge, var: Var) -> bool {
    let (mut pending, mut seen) = (vec![var], FxHashSet::default());
    while let Some(var) = pending.pop() {
        let it = &judge.variables[var];
        let is_plain = match it.role {
            Role::Counter => !judge.is_data(var),
            _ if it.scope.is_inside(judge.root) || it.name.is_empty() => false,
            Role::Input => it.memory.is_none_or(|base| {
                let mut accesses = judge.trace.accesses[judge.trace.frames[judge.root].accesses()].iter();
                !accesses.any(|it| it.is_write && judge.trace.memory.kinship(it.place.base, base).may_overlap())
            }),
            // What the region itself works out is a size only if it is worked out from sizes.
            Role::Opaque | Role::Guessed(_) if var.index() < judge.trace.frames[judge.root].start.variables => true,
            Role::Opaque | Role::Guessed(_) => {
                pending.extend(it.sources.iter().filter(|source| seen.insert(**source)));
                !it.sources.is_empty() && it.sources.iter().all(|source| judge.variables[*source].ty.is_some())
            }
            Role::Thread | Role::Defined | Role::Twin(_) => false,
        };
        if !is_plain {
            return false;
        }
    }
    true
}

fn domain(judge: &Judge, access: &Access) -> Formula {
    judge.trace.formula(access.guard, judge.trace.frames[judge.root].start.conditions)
}

/// The accesses that a program needs: not the reads of counters and sizes, nor reads that repeat a sure one.
fn needed(judge: &Judge) -> Vec<usize> {
    let (trace, root, mut needed) = (judge.trace, &judge.trace.frames[judge.root], Vec::new());
    let levels = Vec::from_iter((judge.root..root.end.frames).filter_map(|id| Some((id, trace.frames[id].level()?))));
    for (base, own) in judge.by_base(root.accesses()) {
        let writes = own.iter().filter(|at| trace.accesses[**at].is_write).count();
        let is_alias = writes == 1 && judge.variables[trace.accesses[own[0]].place.version].scope.is_inside(judge.root);
        let counts = |access: &Access| {
            levels.iter().any(|(id, level)| level.counter == Some(base) && trace.holds(*id, access.frame))
        };
        let is_known = |access: &Access| {
            let is_pointer = access.place.is_whole()
                && matches!(access.place.shape.element, super::ir::TypeKind::Pointer(_))
                && access.place.shape.lengths.is_empty();
            let is_row = matches!(access.place.shape.element, super::ir::TypeKind::Pointer(_)) && writes == 0;
            let is_affine =
                access.value.as_ref().is_some_and(|it| it.variables().into_iter().all(|var| is_plain(judge, var)));
            counts(access) || is_row || ((is_affine || is_pointer) && (writes == 0 || is_alias))
        };
        let is_repeat = |access: &Access| {
            let is_sure = |other: &Access| {
                other.guard != access.guard
                    && (other.guard.is_none() || trace.chain(access.guard).any(|at| Some(at) == other.guard))
            };
            own.iter().map(|at| &trace.accesses[*at]).any(|other| {
                !other.is_write && other.statement == access.statement && other.place == access.place && is_sure(other)
            })
        };
        let kept = Vec::from_iter(own.iter().copied().filter(|at| {
            trace.accesses[*at].is_write || !(is_known(&trace.accesses[*at]) || is_repeat(&trace.accesses[*at]))
        }));
        let is_counter = levels.iter().any(|(_, level)| level.counter == Some(base));
        needed.extend(if is_counter && kept.len() == writes { Vec::new() } else { kept });
    }
    needed.sort_unstable();
    needed
}

/// The subscripts of each needed access. What is inexact goes into the obstacles.
fn subscripts(judge: &mut Judge, needed: &[usize]) -> Result<FxHashMap<usize, Vec<Term>>, Stop> {
    let (trace, groups, mut all) = (judge.trace, judge.by_base(needed.iter().copied()), FxHashMap::default());
    let is_written = |own: &[usize]| own.iter().any(|at| trace.accesses[*at].is_write);
    let changed = judge.by_base(trace.frames[judge.root].accesses().filter(|at| trace.accesses[*at].is_write));
    for (base, own) in &groups {
        let accesses = Vec::from_iter(own.iter().map(|at| &trace.accesses[*at]));
        let first = &accesses[0].place;
        let scope = judge.variables[first.version].scope;
        let loops =
            trace.loops(accesses[0].frame).into_iter().filter(|(id, _)| *id > judge.root && Some(*id) <= scope.frame);
        let outer = Vec::from_iter(loops.map(|(_, level)| Term::from(level.var)));
        let mut are_in_rows = true;
        for at in own.iter().filter(|_| is_written(own)) {
            are_in_rows &= judge.stays_in_rows(*at)?;
        }
        let places = Vec::from_iter(accesses.iter().map(|it| match are_in_rows {
            true => (*it.place).clone(),
            false => Pointer { path: judge.flattened(&it.place.path), ..(*it.place).clone() },
        }));
        let flat = Vec::from_iter(places.iter().map(|it| Vec::from_iter(outer.iter().chain(it.subscripts()).cloned())));
        let holds = &mut |judge: &mut Judge, at: usize, formula: Formula| {
            Ok(!judge.is_possible(trace.formula(accesses[at].guard, 0).and(!formula))?)
        };
        let split = judge.delinearised(&flat, holds)?.unwrap_or_else(|| flat.clone());
        let is_related = |other: &usize| other != base && trace.memory.kinship(*base, *other).may_overlap();
        let is_aliased = changed.iter().any(|(other, _)| is_related(other))
            || (is_written(own)
                && (groups.iter().any(|(other, _)| is_related(other)) || trace.memory.has_tied_rows(*base)));
        for (number, access) in accesses.iter().enumerate() {
            let is_alike = |steps: (&Step, &Step)| {
                matches!(steps, (Step::Index(..), Step::Index(..)))
                    || (steps.0 == steps.1 && matches!(steps.0, Step::Row | Step::Cast(_)))
            };
            let is_array = access.place.path.len() == first.path.len()
                && access.place.path.iter().zip(&first.path).all(is_alike)
                && flat[number].len() == flat[0].len();
            let own_subscripts =
                Some(&split[number]).filter(|it| it.iter().flat_map(Term::variables).all(|var| is_plain(judge, var)));
            let why = match own_subscripts {
                _ if is_aliased
                    || access.place.version != first.version
                    || (scope.is_inside(judge.root) && !trace.memory.is_object(*base)) =>
                {
                    "it goes through a pointer that may overlap another"
                }
                _ if !is_array || places[number].is_vague() => "it is no element of a plain array",
                None => "its subscript is not affine",
                _ if !domain(judge, access).variables().into_iter().all(|var| is_plain(judge, var)) => {
                    "whether it happens depends on data, or on a condition that is not affine"
                }
                Some(terms) => {
                    let way = trace.formula(access.guard, 0);
                    all.insert(
                        own[number],
                        terms.iter().map(|term| settled(judge, term, &way)).collect::<Result<_, _>>()?,
                    );
                    judge.rely(access);
                    continue;
                }
            };
            let refusal =
                Refusal::new(access.span, format!("`{}` is inexact: {why}", judge.file.text.quote(access.span)));
            if judge.outcome.obstacles.iter().all(|known| known.span.first != access.span.first) {
                judge.outcome.obstacles.push(refusal);
            }
        }
    }
    Ok(all)
}

/// The parts of a statement under `?:` run before the rest of it, so they must not conflict with what comes earlier there.
fn overtaken(judge: &Judge, needed: &[usize]) -> Option<Refusal> {
    let accesses = Vec::from_iter(needed.iter().map(|at| &judge.trace.accesses[*at]));
    accesses.chunk_by(|a, b| a.statement == b.statement).find_map(|own| {
        let rest = own.iter().map(|it| it.guard).min()?;
        let turn = |access: &Access| (access.guard == rest, access.guard);
        let overtakes = |(at, later): &(usize, &&Access)| {
            let conflicts = |it: &Access| it.place.base == later.place.base && (it.is_write || later.is_write);
            later.guard != rest && own[..*at].iter().any(|earlier| turn(earlier) > turn(later) && conflicts(earlier))
        };
        let span = own.iter().enumerate().find(overtakes)?.1.span;
        let text = judge.file.text.quote(span);
        Some(Refusal::new(
            span,
            format!("`{text}` is inexact: it is under a condition, and depends on its own statement"),
        ))
    })
}

fn program(judge: &mut Judge) -> Result<Option<Program>, Stop> {
    let (trace, needed) = (judge.trace, needed(judge));
    let subscripts = subscripts(judge, &needed)?;
    judge.outcome.obstacles.extend(overtaken(judge, &needed));
    // What must be assumed of the sizes goes into the program's assumption. A wrap makes the caller start again.
    judge.settle_wraps()?;
    if judge.outcome.obstacles.is_empty() {
        judge.outcome.obstacles = std::mem::take(&mut judge.unstated);
    }
    if !judge.outcome.obstacles.is_empty() {
        judge.outcome.obstacles.sort_by_cached_key(|refusal| refusal.span.first);
        return Ok(None);
    }
    let mut domains = FxHashMap::default();
    for access in needed.iter().map(|at| &trace.accesses[*at]) {
        if let Entry::Vacant(entry) = domains.entry(access.guard) {
            entry.insert(settled_domain(judge, access.guard)?);
        }
    }
    let is_size = |var: &Var| !judge.variables[*var].scope.is_inside(judge.root);
    let vars =
        subscripts.values().flatten().flat_map(Term::variables).chain(domains.values().flat_map(Formula::variables));
    let export = Export::new(judge.variables, vars.chain(judge.granted().variables()).filter(is_size).collect());
    let around = trace.chain(trace.frames[judge.root].guard).map(|at| trace.conditions[at].formula.clone());
    let signs = export
        .params
        .iter()
        .filter(|var| judge.variables[**var].ty.is_some_and(|ty| !ty.is_signed))
        .map(|var| var.at_least(0));
    let context = Formula::all(
        around
            .filter(|it| it.variables().iter().all(|var| export.params.contains(var)))
            .chain(signs)
            .chain([judge.granted()]),
    );

    let (mut statements, mut names, mut arrays) = (Vec::new(), Names::default(), FxHashMap::default());
    for (number, own) in
        needed.chunk_by(|a, b| trace.accesses[*a].statement == trace.accesses[*b].statement).enumerate()
    {
        let mut guards = Vec::new();
        own.iter().for_each(|at| guards.extend(Some(trace.accesses[*at].guard).filter(|it| !guards.contains(it))));
        guards.sort_unstable();
        let loops =
            Vec::from_iter(trace.loops(trace.accesses[own[0]].frame).into_iter().filter(|(id, _)| *id > judge.root));
        let iters = Vec::from_iter(loops.iter().map(|(_, level)| level.var));
        let places = loops.iter().flat_map(|(id, level)| {
            [
                Term::from(trace.frames[*id].start.accesses),
                Term::from(level.var) * if level.is_descending { -1 } else { 1 },
            ]
        });
        let order = Vec::from_iter(places.chain([own[0].into()]));
        for part in (1..guards.len()).chain([0]) {
            let name = if part == 0 { format!("S{number}") } else { format!("S{number}_{part}") };
            let mut statement = export.statement(name, &iters, &domains[&guards[part]], &order);
            let mut accesses = Vec::from_iter(own.iter().filter(|at| trace.accesses[**at].guard == guards[part]));
            accesses.sort_by_cached_key(|at| usize::from(!trace.accesses[**at].is_write));
            // Reads come before writes, except in such as `b = (t = a, t)`.
            let is_reread = accesses.iter().map(|at| (**at, &trace.accesses[**at])).any(|(at, write)| {
                let mut later = own.iter().filter(|it| **it > at).map(|it| &trace.accesses[*it]);
                write.is_write && later.any(|read| !read.is_write && read.place.base == write.place.base)
            });
            for at in accesses {
                let Access { place, is_write, .. } = &trace.accesses[*at];
                let array: &String = arrays
                    .entry(place.base)
                    .or_insert_with(|| Export::unique(&mut names, &trace.memory[place.base].name));
                let mut new = Reference::new(array.clone(), export.terms(&subscripts[at], &iters), *is_write);
                if is_reread {
                    new.turn = *at;
                }
                statement.references.extend((!statement.references.contains(&new)).then_some(new));
            }
            statements.push(statement);
        }
    }
    compact(&mut statements);
    Ok(Some(export.program(&context, statements)))
}

/// Numbers the places among siblings from 0 without gaps. Places are at the even positions of an order.
fn compact(statements: &mut [Statement]) {
    let (mut before, mut numbers): (Vec<Term>, Vec<usize>) = Default::default();
    for statement in statements {
        let places: Vec<Term> = statement.order.iter().step_by(2).cloned().collect();
        let shared = places.iter().zip(&before).take_while(|(a, b)| a == b).count();
        if shared < places.len() {
            let next = numbers.get(shared).map_or(0, |number| number + 1);
            numbers.truncate(shared);
            numbers.push(next);
            numbers.resize(places.len(), 0);
        }
        for (place, number) in statement.order.iter_mut().step_by(2).zip(&numbers) {
            *place = (*number).into();
        }
        before = places;
    }
}
