//! Turns a stack of directives into new keys for the iterations.
//!
//! A loop is known by its iteration number `q`, from 0, and the last value of that. `tile sizes(3)` makes
//! the loop `floor(q / 3)` and seals `q` inside it. `reverse` above that makes `last - floor(q / 3)`, so
//! eight iterations run as 6 7, 3 4 5, 0 1 2.

use super::affine::FIRST_PARAM;
use super::clauses::{Request, Transform};
use super::region::{Level, Region};
use super::tokens::{Refusal, Span};
use super::tree::{Stmt, StmtKind};
use omega::Term;

#[derive(Clone, Debug)]
struct Numbered {
    number: Term,
    last: Term,
}

/// The new order of the iterations of one outermost loop.
#[derive(Clone, Debug, Default)]
pub(super) struct Keys {
    /// The original loops that are affected, from the outermost.
    pub affected: Vec<usize>,
    /// The loops that a further directive may affect.
    open: Vec<Numbered>,
    /// What follows them in the key.
    sealed: Vec<Term>,
}

impl Keys {
    pub fn terms(&self) -> Vec<Term> {
        self.open.iter().map(|it| it.number.clone()).chain(self.sealed.iter().cloned()).collect()
    }
}

struct Builder<'r> {
    region: &'r Region,
    keys: Keys,
    /// The statement that holds the next original loop.
    next: &'r Stmt,
}

/// The keys for each outermost loop of the nest: one, or those in the block of a `fuse`.
pub(super) fn keys(request: &Request, nest: &Stmt, region: &Region) -> Result<Vec<Keys>, Refusal> {
    let (mut builders, rest) = match &request.transforms[..] {
        [(span, Transform::Fuse(range)), rest @ ..] => {
            (fuse(*span, *range, !rest.is_empty() || request.together.is_some(), nest, region)?, rest)
        }
        all => (vec![Builder { region, keys: Keys::default(), next: nest }], all),
    };
    for builder in &mut builders {
        for (span, transform) in rest {
            builder.apply(*span, transform)?;
        }
        if let Some(together) = &request.together {
            builder.reach(together.span, together.collapse, false)?;
        }
    }
    Ok(builders.into_iter().map(|builder| builder.keys).collect())
}

fn fuse<'r>(
    span: Span,
    range: Option<(usize, usize)>,
    is_covered: bool,
    nest: &'r Stmt,
    region: &'r Region,
) -> Result<Vec<Builder<'r>>, Refusal> {
    let StmtKind::Block(items) = &nest.kind else { return Err(Refusal::new(span, "`fuse` needs a block of loops")) };
    let (first, count) = range.unwrap_or((0, items.len()));
    let fused = first..first.saturating_add(count);
    if fused.end > items.len() || count == 0 {
        return Err(Refusal::new(span, "the block has too few loops for this `fuse`"));
    } else if is_covered && count < items.len() {
        return Err(Refusal::new(span, "a directive above a `fuse` that leaves several loops is not covered"));
    }
    let mut builders = Vec::new();
    for (place, mut item) in items.iter().enumerate() {
        while let (false, StmtKind::Pragma(_, inner)) = (fused.contains(&place), &item.kind) {
            item = inner;
        }
        builders.push(Builder { region, keys: Keys::default(), next: item });
        builders[place].reach(span, 1, true)?;
    }
    let last = builders[fused.clone()]
        .iter()
        .map(|builder| builder.keys.open[0].last.clone())
        .reduce(Term::max)
        .unwrap_or_default();
    for (place, Builder { keys, .. }) in builders.iter_mut().enumerate() {
        keys.open[0].last = last.clone();
        keys.sealed.push(place.into());
        if count < items.len() {
            keys.open.insert(
                0,
                Numbered { number: if fused.contains(&place) { first } else { place }.into(), last: Term::ZERO },
            );
        }
    }
    Ok(builders)
}

impl Builder<'_> {
    /// Makes sure that this many loops are open, taking more of the original ones if it must.
    fn reach(&mut self, span: Span, count: usize, must_be_rectangular: bool) -> Result<(), Refusal> {
        while self.keys.open.len() < count {
            let statement = self.next.unbraced();
            let level = self.region.loops.iter().position(|level| level.span.first == statement.span.first);
            let (StmtKind::Loop(it), Some(level), []) = (&statement.kind, level, &self.keys.sealed[..]) else {
                return Err(match statement.kind {
                    _ if !self.keys.sealed.is_empty() => Refusal::new(
                        span,
                        "it would affect a loop inside a tile, a stripe, a fused or an unrolled body",
                    ),
                    StmtKind::Pragma(..) => {
                        Refusal::new(Span::at(statement.span.first), "an affected inner loop has directives of its own")
                    }
                    _ if count == 1 => Refusal::new(span, "it is not followed by a loop"),
                    _ => Refusal::new(
                        span,
                        format!("it needs {count} perfectly nested loops, and finds {}", self.keys.open.len()),
                    ),
                });
            };
            let head = Span { last: it.body.span.first.saturating_sub(1), ..statement.span };
            let Level { number: Some(number), last: Some(last), .. } = self.region.loops[level].clone() else {
                return Err(Refusal::new(head, "the bounds of an affected loop are not affine"));
            };
            let vars = [number.variables(), last.variables()].concat();
            if must_be_rectangular && vars.iter().any(|var| var.index() < self.keys.affected.len().min(FIRST_PARAM)) {
                return Err(Refusal::new(head, "the bounds of the affected loops depend on one another"));
            }
            self.keys.affected.push(level);
            self.keys.open.push(Numbered { number, last });
            self.next = &it.body;
        }
        Ok(())
    }

    fn apply(&mut self, span: Span, transform: &Transform) -> Result<(), Refusal> {
        match transform {
            Transform::Tile(sizes) => self.cut(span, sizes, false)?,
            Transform::Stripe(sizes) => self.cut(span, sizes, true)?,
            Transform::Unroll(factor) => self.cut(span, &[factor.unwrap_or(1)], false)?,
            Transform::Interchange(order) => {
                self.reach(span, order.len(), true)?;
                let moved: Vec<Numbered> = order.iter().map(|old| self.keys.open[*old].clone()).collect();
                self.keys.open.splice(..order.len(), moved);
            }
            Transform::Reverse => {
                self.reach(span, 1, true)?;
                let Numbered { number, last } = &mut self.keys.open[0];
                *number = &*last - &*number;
            }
            Transform::Fuse(_) => return Err(Refusal::new(span, "`fuse` above another directive is not covered")),
        }
        Ok(())
    }

    /// Cuts each loop in two, and seals the inner halves with all the loops that were inside.
    fn cut(&mut self, span: Span, sizes: &[i64], is_stripe: bool) -> Result<(), Refusal> {
        self.reach(span, sizes.len(), true)?;
        let Keys { open, sealed, .. } = &mut self.keys;
        let inside = open.split_off(sizes.len());
        let mut halves = Vec::new();
        for (Numbered { number, last }, size) in open.iter_mut().zip(sizes) {
            let fault = |error: omega::Error| Refusal::new(span, error.to_string());
            let (whole, tile) = (number.clone(), number.clone().floor_div(*size).map_err(fault)?);
            halves.push(if is_stripe { tile.clone() } else { whole.clone() });
            (*number, *last) = match is_stripe {
                true => (whole.modulo(*size).map_err(fault)?, last.clone().min(size - 1)),
                false => (tile, last.clone().floor_div(*size).map_err(fault)?),
            };
        }
        sealed.splice(..0, halves.into_iter().chain(inside.into_iter().map(|it| it.number)));
        Ok(())
    }
}
