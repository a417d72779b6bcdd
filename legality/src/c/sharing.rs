//! Which conflicts the clauses remove, and what that takes on trust.
//!
//! Under `private(t)`, `t = a[i]; b[i] = t;` has no conflict on `t`: each read follows a write of the same
//! iteration that must have happened. In `b[i] = t; t = a[i];` the value is carried, so `t` counts as shared.
//! In `if (c[i]) t = a[i]; b[i] = t;` it depends on the data, so the conflict is in doubt.

use super::affine::Scope;
use super::clauses::{Reduction, Request};
use super::region::{Access, Region};
use super::tree::{Function, Id, Layer, Storage};
use super::walk::MAX_ACCESSES;
use omega::Formula;
use rustc_hash::{FxHashMap, FxHashSet};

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
    region.accesses.iter().filter(move |access| access.symbol == symbol && !access.is_stray)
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

/// Lets each access through a wild pointer touch every other array too. `None` if that makes too many.
pub(super) fn widen(function: &Function, region: &mut Region) -> Option<()> {
    let mut ranks: Vec<(Id, usize)> = region
        .accesses
        .iter()
        .filter(|it| function.symbols[it.symbol].is_reachable())
        .map(|it| (it.symbol, it.subscripts.len()))
        .collect();
    ranks.sort_unstable();
    ranks.dedup();
    let wild = region.accesses.iter().filter(|access| function.symbols[access.symbol].is_wild).count();
    if wild * ranks.len() > MAX_ACCESSES {
        return None;
    }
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
    Some(())
}

/// The standing of each variable. Updates that may leave their array section are cut down to where they do.
pub(super) fn standings(scope: &mut Scope, region: &mut Region, request: &Request) -> FxHashMap<Id, Standing> {
    let mut standings = FxHashMap::default();
    for at in 0..region.accesses.len() {
        let symbol = region.accesses[at].symbol;
        standings.entry(symbol).or_insert_with(|| standing(scope, region, request, symbol));
    }
    standings
}

fn standing(scope: &mut Scope, region: &mut Region, request: &Request, id: Id) -> Standing {
    let symbol = &scope.function.symbols[id];
    let (name, is_scalar) = (&symbol.name, symbol.ty.layers.is_empty());
    if symbol.is_wild {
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

fn reduced(scope: &mut Scope, region: &mut Region, reduction: &Reduction) -> Standing {
    if operator(region, reduction.symbol) != Some(&reduction.operator) {
        return Standing::Shared;
    }
    let (mut is_trusted, mut escapes) = (false, false);
    for access in uses(region, reduction.symbol) {
        let is_bounded = region.slots[access.slot].loops.iter().all(|at| region.loops[*at].last.is_some());
        match in_section(access, reduction) {
            Some(inside) if scope.proves(region.context.clone().and(access.domain.clone()), &inside) => {}
            Some(_) if is_bounded => escapes = true,
            _ => is_trusted = true,
        }
    }
    if escapes {
        for access in region.accesses.iter_mut().filter(|it| it.symbol == reduction.symbol && !it.is_stray) {
            let outside = in_section(access, reduction).map_or(true.into(), |inside| !inside);
            access.domain = access.domain.clone().and(outside);
        }
        return Standing::Shared;
    }
    let name = &scope.function.symbols[reduction.symbol].name;
    let section = if is_trusted { ", and its section holds every update" } else { "" };
    Standing::Excused(Some(format!("the reduction on `{name}` may change rounding{section}")))
}

/// When an access lies in the reduction's array section, if that is affine.
fn in_section(access: &Access, reduction: &Reduction) -> Option<Formula> {
    let dimensions = reduction.section.iter().zip(&access.flat).map(|(range, subscript)| {
        let ((first, count), subscript) = (range.as_ref()?, subscript.clone()?.into_term()?);
        let is_open = count.as_constant().is_some_and(|count| count.is_zero());
        Some(subscript.at_least(first).and(if is_open { true.into() } else { subscript.less_than(first + count) }))
    });
    dimensions.collect::<Option<Vec<_>>>().map(Formula::all)
}

/// The standing of a broken pair.
pub(super) fn excuse(standings: &FxHashMap<Id, Standing>, request: &Request, [a, b]: [&Access; 2]) -> Standing {
    // A clause covers a variable's name, not a pointer that leads to it.
    let standing = standings.get(&a.symbol).filter(|_| !a.is_stray && !b.is_stray).cloned().unwrap_or(Standing::Shared);
    let (Some(together), Standing::Shared | Standing::Doubtful(_)) = (&request.together, &standing) else {
        return standing;
    };
    let depths = a.shelter.ordered_depth.zip(b.shelter.ordered_depth);
    let ordered_depth = depths.filter(|_| together.is_ordered && request.transforms.is_empty()).map(|(a, b)| a.max(b));
    let unordered = |what: &str| Standing::Excused(Some(format!("the order of the {what} does not matter")));
    match (&a.shelter, &b.shelter) {
        _ if ordered_depth == Some(together.collapse) => Standing::Excused(None),
        (a, b) if a.is_atomic && b.is_atomic => unordered("atomic updates"),
        (a, b) if a.critical.iter().any(|name| b.critical.contains(name)) && !together.is_in_step => {
            unordered("critical blocks")
        }
        // OpenMP orders one such block for each iteration, and it may belong to the inner loop's directive.
        _ if ordered_depth.is_some() => Standing::Doubtful("its `ordered` block is inside an inner loop"),
        _ => standing,
    }
}

/// What a legal verdict on this nest assumes of memory and arithmetic.
pub(super) fn assumptions(function: &Function, written: &Region, all: &Region) -> Vec<String> {
    let shared = || all.accesses.iter().filter(|access| !all.is_local(access.symbol));
    let touched: FxHashSet<Id> = shared().map(|access| access.symbol).collect();
    let changed: FxHashSet<Id> = shared().filter(|access| access.is_write).map(|access| access.symbol).collect();
    let layers = |id: &Id| &function.symbols[*id].ty.layers;
    let is_pointer = |id: &Id| layers(id).contains(&Layer::Pointer);
    let may_lead_to =
        |a: &Id, b: &Id| is_pointer(a) && (is_pointer(b) || function.symbols[*b].storage != Storage::Automatic);
    let may_alias = |a: &Id, b: &Id| a != b && (may_lead_to(a, b) || may_lead_to(b, a));
    let used = [
        (changed.iter().any(|a| touched.iter().any(|b| may_alias(a, b))), "different names do not overlap"),
        (
            changed.iter().any(|id| layers(id).iter().skip(1).any(|layer| *layer == Layer::Pointer)),
            "the rows of an array of pointers do not overlap",
        ),
        (
            written.accesses.iter().any(|access| layers(&access.symbol).len() > 1),
            "inner subscripts stay inside their dimension",
        ),
        (true, "integer arithmetic does not wrap"),
    ];
    used.into_iter().filter(|(is_used, _)| *is_used).map(|(_, text)| text.into()).collect()
}
