//! Turns `#pragma scop` regions into programs, with a statement for each C statement or initialiser.
//!
//! `for (i = 0; i < n; i++) { double t = a[i]; b[i] = t; }` gives `S0`, which writes `t[i]`, and `S1`: a
//! variable declared in a loop has an element for each iteration. Accesses under an affine `?:` go into a
//! statement of their own just before, such as `S1_1`, whose domain has the condition.

use super::region::{Access, Numbering, Region, array_names};
use super::site::{self, Assumed, Site};
use super::tokens::{Refusal, Span};
use super::tree::StmtKind;
use super::{Scop, Source, walk};
use crate::{Error, Program, Reference, Statement};
use omega::{Solver, Term, Var};

pub(super) fn extract(source: &Source, assumed: &[String], solver: &mut Solver) -> Result<Vec<Scop>, Error> {
    let (mut scops, mut assumptions) = (Vec::new(), Assumed::new(assumed));
    site::each(
        source,
        assumed,
        |pragma| pragma.name == "scop",
        |at, site| {
            let program = site
                .map_err(|refusal| vec![refusal])
                .and_then(|site| solver.question(|solver| program(source, &site, &mut assumptions, solver)));
            let obstacles =
                |refusals: Vec<Refusal>| refusals.into_iter().map(|refusal| source.tokens.obstacle(refusal)).collect();
            scops.push(Scop { location: source.tokens.location(at), program: program.map_err(obstacles) });
        },
    );
    assumptions.finish().map(|()| scops)
}

fn program<'f>(
    source: &Source,
    site: &Site<'f>,
    assumed: &mut Assumed,
    solver: &'f mut Solver,
) -> Result<Program, Vec<Refusal>> {
    let (tokens, start) = (&source.tokens, site.statement.span.first);
    let siblings =
        if let Some(StmtKind::Block(items)) = site.around.last().map(|outer| &outer.kind) { &items[..] } else { &[] };
    let after = &siblings[siblings.partition_point(|item| item.span.first <= start)..];
    let end =
        after.iter().position(|item| tokens.pragma(item.span.first).is_some_and(|pragma| pragma.name == "endscop"));
    let end =
        end.ok_or_else(|| vec![Refusal::new(Span::at(start), "there is no `#pragma endscop` in the same block")])?;
    let mut scope = site.scope(solver, Span { first: start, last: after[end].span.first }, Vec::new());
    let read = site.assume(source, &mut scope, assumed).and_then(|_| walk::region(&mut scope, tokens, &after[..end]));
    let mut region = read.map_err(|refusal| vec![refusal])?;
    region.delinearise(&mut scope, |_, _| true);
    scope.stop.map_or(Ok(()), |stop| Err(vec![Refusal::stopped(Span::at(start), stop)]))?;
    drop_needless(&mut region);

    let inexact = region.accesses.iter().filter_map(|access| Some((access.span, access.inexact?)));
    let mut refusals: Vec<_> = inexact
        .map(|(span, why)| Refusal::new(span, format!("`{}` is inexact: {why}", tokens.excerpt(span).text)))
        .collect();
    refusals.dedup_by_key(|refusal| refusal.span.first);
    if !refusals.is_empty() {
        return Err(refusals);
    }
    let function = scope.function;
    let names: Vec<&str> = scope.params.iter().map(|id| &function.symbols[*id].name[..]).collect();
    let subscripts = region.accesses.iter().flat_map(|access| access.subscripts.iter().flatten());
    let domains =
        region.accesses.iter().map(|access| &access.domain).chain(region.slots.iter().map(|slot| &slot.domain));
    let numbering = Numbering::new(function, &names, subscripts, domains.chain([&region.context]));
    let arrays = array_names(function, region.accesses.iter().map(|access| access.symbol));
    let reference = |access: &Access| {
        let depth = region.locals.iter().find(|(local, _)| *local == access.symbol).map_or(0, |(_, depth)| *depth);
        let subscripts =
            (0..depth).map(|at| Term::from(Var::at(at))).chain(access.subscripts.iter().flatten().cloned());
        Reference::new(arrays[&access.symbol].clone(), numbering.terms(subscripts), access.is_write)
    };
    let mut statements: Vec<Statement> = Vec::new();
    for (number, accesses) in region.accesses.chunk_by(|a, b| a.slot == b.slot).enumerate() {
        let slot = accesses[0].slot;
        let mut domains = vec![&region.slots[slot].domain];
        for access in accesses {
            if !domains.contains(&&access.domain) {
                domains.push(&access.domain);
            }
        }
        for part in (1..domains.len()).chain([0]) {
            let name = if part == 0 { format!("S{number}") } else { format!("S{number}_{part}") };
            let mut statement = numbering.statement(name, &region, slot, domains[part], 0);
            let own = accesses.iter().filter(|access| access.domain == *domains[part]);
            for new in
                own.clone().filter(|access| access.is_write).chain(own.filter(|access| !access.is_write)).map(reference)
            {
                statement.references.extend((!statement.references.contains(&new)).then_some(new));
            }
            statements.push(statement);
        }
    }
    compact(&mut statements);
    Ok(numbering.program(&region.context, statements))
}

/// Drops the starts of loops whose counters nothing else reads, and reads that repeat a sure one.
fn drop_needless(region: &mut Region) {
    let is_needless = |access: &Access| {
        let is_sure = |other: &&Access| {
            other.slot == access.slot && other.inexact.is_none() && other.domain == region.slots[other.slot].domain
        };
        let repeats =
            |other: &Access| !other.is_write && other.symbol == access.symbol && other.subscripts == access.subscripts;
        match access.starts {
            Some(_) => region.accesses.iter().all(|other| other.symbol != access.symbol || other.starts.is_some()),
            None => !access.is_write && !is_sure(&access) && region.accesses.iter().filter(is_sure).any(repeats),
        }
    };
    region.accesses = region.accesses.iter().filter(|access| !is_needless(access)).cloned().collect();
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
