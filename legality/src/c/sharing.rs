//! Which conflicts the clauses remove, and what that takes on trust.
//!
//! Under `private(t)`, `t = a[i]; b[i] = t;` has no conflict on `t`: each read follows a write of the same
//! iteration that must have happened. In `b[i] = t; t = a[i];` the value is carried, so `t` counts as shared.
//! In `if (c[i]) t = a[i]; b[i] = t;` it depends on the data, so the conflict is in doubt.

use super::affine::Scope;
use super::clauses::{Reduction, Request};
use super::region::{Access, Region};
use super::tree::{Function, Id, Layer, Storage};
use rustc_hash::FxHashMap;

#[derive(Clone, Debug)]
pub(super) enum Standing {
    Shared,
    Doubtful(&'static str),
    /// With what is taken on trust.
    Excused(Option<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FirstUse {
    Assigned,
    Read,
    Unclear,
}

pub(super) fn uses(region: &Region, symbol: Id) -> impl Iterator<Item = &Access> + Clone {
    region.accesses.iter().filter(move |access| access.symbol == symbol)
}

/// How an iteration first meets a scalar.
pub(super) fn first_use(region: &Region, symbol: Id) -> FirstUse {
    let mut assigned: Vec<&[usize]> = Vec::new();
    for access in uses(region, symbol) {
        if access.is_write {
            assigned.push(&access.path);
        } else if !assigned.iter().any(|path| access.path.starts_with(path)) {
            return if assigned.is_empty() { FirstUse::Read } else { FirstUse::Unclear };
        }
    }
    FirstUse::Assigned
}

/// Whether only the starts of loops assign the variable.
pub(super) fn is_counter(region: &Region, id: Id) -> bool {
    uses(region, id).all(|access| !access.is_write || access.starts.is_some())
}

/// Whether nothing outside the nest can read the variable.
pub(super) fn is_scratch(scope: &Scope, id: Id) -> bool {
    let symbol = &scope.function.symbols[id];
    symbol.storage == Storage::Automatic
        && !symbol.is_address_taken
        && symbol.reads.iter().all(|at| scope.nest.holds(*at))
}

/// The one operator by which the nest updates a variable, if it makes no other use of it.
pub(super) fn operator(region: &Region, symbol: Id) -> Option<&'static str> {
    let first = uses(region, symbol).next()?.update?;
    uses(region, symbol).all(|access| access.update == Some(first)).then_some(first)
}

/// Lets each access through a wild pointer touch every other array too.
pub(super) fn widen(function: &Function, region: &mut Region) {
    let mut ranks: Vec<(Id, usize)> = region
        .accesses
        .iter()
        .filter(|it| function.symbols[it.symbol].is_reachable())
        .map(|it| (it.symbol, it.subscripts.len()))
        .collect();
    ranks.sort_unstable();
    ranks.dedup();
    let copies = |access: Access| {
        let others = ranks.iter().filter(|(id, _)| function.symbols[access.symbol].is_wild && *id != access.symbol);
        let copy = |(symbol, rank): &(Id, usize)| Access {
            symbol: *symbol,
            subscripts: vec![None; *rank],
            update: None,
            is_stray: true,
            ..access.clone()
        };
        [others.map(copy).collect(), vec![access]].concat()
    };
    region.accesses = std::mem::take(&mut region.accesses).into_iter().flat_map(copies).collect();
}

pub(super) fn standings(scope: &mut Scope, region: &Region, request: &Request) -> FxHashMap<Id, Standing> {
    let mut standings = FxHashMap::default();
    for access in &region.accesses {
        standings.entry(access.symbol).or_insert_with(|| standing(scope, region, request, access.symbol));
    }
    standings
}

fn standing(scope: &mut Scope, region: &Region, request: &Request, id: Id) -> Standing {
    let symbol = &scope.function.symbols[id];
    let (name, is_scalar) = (&symbol.name, symbol.ty.layers.is_empty());
    if symbol.is_wild || uses(region, id).any(|access| access.is_stray) {
        return Standing::Shared;
    }
    let Some(together) = &request.together else {
        let is_free = is_scalar
            && (is_counter(region, id) || is_scratch(scope, id))
            && first_use(region, id) == FirstUse::Assigned;
        return if is_free { Standing::Excused(None) } else { Standing::Shared };
    };
    if let Some(reduction) = together.reductions.iter().find(|reduction| reduction.symbol == id) {
        return reduced(scope, region, reduction);
    }
    match first_use(region, id) {
        _ if !together.private.contains(&id) => Standing::Shared,
        _ if !is_scalar => {
            Standing::Excused(Some(format!("no iteration reads from the private array `{name}` what another wrote")))
        }
        FirstUse::Assigned => Standing::Excused(None),
        FirstUse::Read => Standing::Shared,
        FirstUse::Unclear => {
            Standing::Doubtful("it is private and only some iterations may assign it before they read it")
        }
    }
}

fn reduced(
    scope: &mut Scope,
    region: &Region,
    Reduction { symbol, operator: wanted, section }: &Reduction,
) -> Standing {
    let name = &scope.function.symbols[*symbol].name;
    if operator(region, *symbol) != Some(wanted) {
        return Standing::Shared;
    }
    let mut trust = format!("the reduction on `{name}` may change rounding");
    for (access, (first, count)) in
        uses(region, *symbol).flat_map(|access| section.iter().map(move |section| (access, section)))
    {
        match access
            .flat
            .first()
            .cloned()
            .flatten()
            .and_then(|flat| flat.into_term())
            .filter(|_| access.inexact.is_none())
        {
            Some(subscript)
                if scope.proves(
                    region.context.clone().and(access.domain.clone()),
                    &subscript.within(first.clone()..=first + count - 1),
                ) => {}
            Some(_) => return Standing::Doubtful("it may lie outside the section that the reduction names"),
            None => {
                trust = format!("the reduction on `{name}` may change rounding, and its section holds every update")
            }
        }
    }
    Standing::Excused(Some(trust))
}

/// The standing of a broken pair.
pub(super) fn excuse(standings: &FxHashMap<Id, Standing>, request: &Request, [a, b]: [&Access; 2]) -> Standing {
    let standing = standings.get(&a.symbol).cloned().unwrap_or(Standing::Shared);
    let (Some(together), Standing::Shared | Standing::Doubtful(_)) = (&request.together, &standing) else {
        return standing;
    };
    let unordered = |what: &str| Standing::Excused(Some(format!("the order of the {what} does not matter")));
    match (&a.shelter, &b.shelter) {
        (a, b) if a.is_ordered && b.is_ordered && together.is_ordered && request.transforms.is_empty() => {
            Standing::Excused(None)
        }
        (a, b) if a.is_atomic && b.is_atomic => unordered("atomic updates"),
        (a, b) if a.critical.iter().any(|name| b.critical.contains(name)) && !together.is_in_step => {
            unordered("critical blocks")
        }
        _ => standing,
    }
}

/// What a legal verdict on this nest assumes of memory and arithmetic.
pub(super) fn assumptions(function: &Function, written: &Region, all: &Region) -> Vec<String> {
    let layers = |access: &Access| &function.symbols[access.symbol].ty.layers;
    let shared = || all.accesses.iter().filter(|access| !all.is_local(access.symbol));
    let may_alias = |a: &Access, b: &Access| {
        let is_reachable = |it: &Access| {
            layers(it).contains(&Layer::Pointer) || function.symbols[it.symbol].storage != Storage::Automatic
        };
        a.symbol != b.symbol
            && is_reachable(a)
            && is_reachable(b)
            && [a, b].iter().any(|it| layers(it).contains(&Layer::Pointer))
    };
    let writes = || shared().filter(|access| access.is_write);
    let used = [
        (writes().any(|a| shared().any(|b| may_alias(a, b))), "different names do not overlap"),
        (
            writes().any(|access| layers(access).iter().skip(1).any(|layer| *layer == Layer::Pointer)),
            "the rows of an array of pointers do not overlap",
        ),
        (
            written.accesses.iter().any(|access| layers(access).len() > 1),
            "inner subscripts stay inside their dimension",
        ),
        (true, "integer arithmetic does not wrap"),
    ];
    used.into_iter().filter(|(is_used, _)| *is_used).map(|(_, text)| text.into()).collect()
}
