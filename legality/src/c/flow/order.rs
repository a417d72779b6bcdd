//! Turns a stack of transformations into new keys for the iterations.
//!
//! A loop is known by its iteration number `q`, from 0, and the last value of that. `tile sizes(3)` makes
//! the loop `floor(q / 3)` and seals `q mod 3` inside it. `reverse` above that makes `last - floor(q / 3)`, so
//! eight iterations run as 6 7, 3 4 5, 0 1 2.

use super::trace::{FrameId, Level};
use crate::c::ir::{Refusal, Span, Transform};
use omega::{Formula, Term};

/// A loop that a directive can work on.
#[derive(Clone, Debug)]
pub struct Numbered {
    pub number: Term,
    pub last: Term,
}

/// The new order of the iterations of one outermost loop.
#[derive(Clone, Debug, Default)]
pub struct Keys {
    /// The original loops that are affected, from the outermost.
    pub levels: Vec<FrameId>,
    /// The loops that a further directive may affect.
    pub open: Vec<Numbered>,
    /// What follows them in the key.
    pub sealed: Vec<Term>,
    /// For each `tile`, the numbers of the loops that it cut, and where an iteration is in a partial tile.
    pub tilings: Vec<(Vec<Term>, Formula)>,
}

impl Keys {
    pub fn terms(&self) -> Vec<Term> {
        self.open.iter().map(|it| it.number.clone()).chain(self.sealed.iter().cloned()).collect()
    }
}

/// How many loops a transformation works on, or why its arguments are wrong.
fn reach(transform: &Transform<i64>) -> Result<usize, &'static str> {
    match transform {
        Transform::Tile(sizes) | Transform::Stripe(sizes) if sizes.is_empty() => Err("it has no `sizes`"),
        Transform::Tile(sizes) | Transform::Stripe(sizes) => Ok(sizes.len()),
        Transform::Interchange(order) if order.is_empty() => Ok(2),
        Transform::Interchange(order) if (1..=order.len() as i64).all(|at| order.contains(&at)) => Ok(order.len()),
        Transform::Interchange(_) => Err("its `permutation` must name each loop once"),
        Transform::Unroll(Some(factor)) if factor.len() > 1 => Err("`partial` takes one factor"),
        Transform::Reverse | Transform::Unroll(_) | Transform::Fuse(_) => Ok(1),
    }
}

/// How many of the original loops a stack affects. `above` is the directive on top of the transformations, if any.
pub fn depth(transforms: &[(Span, Transform<i64>)], above: Option<(Span, usize)>) -> Result<usize, Refusal> {
    // Once a loop has been cut or fused, only the loops that were made can be affected.
    let (mut depth, mut made) = (0, None);
    let counts = transforms.iter().map(|(span, it)| (*span, reach(it), Some(it)));
    for (at, (span, count, transform)) in counts.chain(above.map(|(span, count)| (span, Ok(count), None))).enumerate() {
        let count = count.map_err(|cause| Refusal::new(span, cause))?;
        match made {
            Some(0) => return Err(Refusal::new(span, "the `unroll` below it leaves no loop to work on")),
            Some(made) if count > made => {
                return Err(Refusal::new(
                    span,
                    "it would affect a loop inside a tile, a stripe, a fused or an unrolled body",
                ));
            }
            Some(_) => {}
            None => depth = depth.max(count),
        }
        match transform {
            Some(Transform::Fuse(_)) if at > 0 => {
                return Err(Refusal::new(span, "`fuse` above another directive is not modelled"));
            }
            Some(Transform::Unroll(Some(factor))) if factor.is_empty() => made = Some(0),
            Some(Transform::Unroll(None)) => made = Some(0),
            Some(Transform::Tile(_) | Transform::Stripe(_) | Transform::Unroll(_) | Transform::Fuse(_)) => {
                made = Some(count)
            }
            Some(Transform::Interchange(_) | Transform::Reverse) | None => {}
        }
    }
    Ok(depth)
}

/// The keys of each branch, for transformations that [`depth`] has accepted. `None` if a loop has no last number.
pub fn keys(branches: &[Vec<(FrameId, &Level)>], transforms: &[(Span, Transform<i64>)]) -> Option<Vec<Keys>> {
    let numbered =
        |(_, level): &(FrameId, &Level)| Some(Numbered { number: level.number.clone(), last: level.last.clone()? });
    let start = |levels: &Vec<(FrameId, &Level)>| {
        let open = levels.iter().map(numbered).collect::<Option<_>>()?;
        Some(Keys { levels: levels.iter().map(|it| it.0).collect(), open, ..Keys::default() })
    };
    let mut all: Vec<Keys> = branches.iter().map(start).collect::<Option<_>>()?;
    let longest = all.iter().map(|keys| keys.open[0].last.clone()).reduce(Term::max)?;
    for (place, keys) in all.iter_mut().enumerate() {
        for (_, transform) in transforms {
            match transform {
                Transform::Tile(sizes) => {
                    let cut = keys.open.iter().zip(sizes);
                    let is_partial = cut.clone().map(|(it, size)| {
                        Some(((it.number.clone().floor_div(*size).ok()? + 1) * *size - 1).greater_than(&it.last))
                    });
                    let tiling = (
                        cut.map(|(it, _)| it.number.clone()).collect(),
                        Formula::any(is_partial.collect::<Option<Vec<_>>>()?),
                    );
                    keys.tilings.push(tiling);
                    cut_loops(keys, sizes, false)?;
                }
                Transform::Stripe(sizes) => cut_loops(keys, sizes, true)?,
                Transform::Unroll(factor) => {
                    cut_loops(keys, factor.as_deref().filter(|it| !it.is_empty()).unwrap_or(&[1]), false)?
                }
                Transform::Interchange(order) => {
                    let order = if order.is_empty() { &[2, 1] } else { &order[..] };
                    let moved = Vec::from_iter(order.iter().map(|old| keys.open[*old as usize - 1].clone()));
                    keys.open.splice(..order.len(), moved);
                }
                Transform::Reverse => {
                    let Numbered { number, last } = &mut keys.open[0];
                    *number = &*last - &*number;
                }
                Transform::Fuse(_) => {
                    keys.open[0].last = longest.clone();
                    keys.sealed.push(place.into());
                }
            }
        }
    }
    Some(all)
}

/// Cuts each loop in two, and seals the inner halves with all the loops that were inside.
fn cut_loops(Keys { open, sealed, .. }: &mut Keys, sizes: &[i64], is_stripe: bool) -> Option<()> {
    let (inside, mut halves) = (open.split_off(sizes.len()), Vec::new());
    for (Numbered { number, last }, size) in open.iter_mut().zip(sizes) {
        let (tile, offset) = (number.clone().floor_div(*size).ok()?, number.clone().modulo(*size).ok()?);
        let (outer, inner) = if is_stripe { (offset, tile) } else { (tile, offset) };
        halves.push(inner);
        *number = outer;
        *last = if is_stripe { last.clone().min(size - 1) } else { last.clone().floor_div(*size).ok()? };
    }
    sealed.splice(..0, halves.into_iter().chain(inside.into_iter().map(|it| it.number)));
    Some(())
}
