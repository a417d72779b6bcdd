//! Recognises statements whose effects on a place commute: `s += x`, `s = fmax(x, s)`, `if (x > s) s = x`.
//!
//! Each function gives the operator, and the places in the statement that are the target's own. Any other use of the
//! target is an ordinary read. The statement's value must not be used.

use super::Walk;
use crate::c::ir::{Atomic, Expr, ExprKind, Float, Integer, Node, Operator, Reducer, Stmt, StmtKind, Type, TypeKind};

/// The parts of an update. The operator is `None` if the form is right, and the types or a call may not be.
type Parts<'u> = Vec<(&'u Expr, Option<Reducer>)>;

pub fn has_effect(expr: &Expr) -> bool {
    Node::Expr(expr)
        .expressions()
        .any(|it| matches!(it.kind, ExprKind::Assign { .. } | ExprKind::After(..) | ExprKind::Unknown(_)))
}

/// Whether an expression has no effect and makes no call.
pub fn is_passive(expr: &Expr) -> bool {
    !has_effect(expr) && !Node::Expr(expr).expressions().any(|it| matches!(it.kind, ExprKind::Call(..)))
}

/// The place that an operand loads, if it is the target.
fn own<'u>(operand: &'u Expr, target: &'u Expr) -> Option<&'u Expr> {
    match &operand.unconverted().kind {
        ExprKind::Old => Some(target),
        ExprKind::Load(place) if **place == *target => Some(place),
        _ => None,
    }
}

/// Whether arithmetic in one type is as good as in the target's: no fraction is cut off, and no bit is lost.
fn carries(ty: &Type, target: &Type) -> bool {
    match (ty.integer(), target.integer()) {
        (Some(ty), Some(target)) => ty.bits >= target.bits && target != Integer::BOOL,
        (None, None) => match (&ty.kind, &target.kind) {
            (TypeKind::Float(own @ Float::Bytes(_)), TypeKind::Float(other)) => own >= other,
            _ => ty.pointee().is_none(),
        },
        _ => false,
    }
}

fn assignment(statement: &Stmt) -> Option<(&Expr, &Expr)> {
    let StmtKind::Expression(expr) = &statement.unbraced().kind else { return None };
    if let ExprKind::Assign { target, value, .. } = &expr.kind { Some((target, value)) } else { None }
}

/// For `a > b`, the operands with the greater first.
fn ordered(test: &Expr) -> Option<[&Expr; 2]> {
    match &test.kind {
        ExprKind::Binary(Operator::Greater | Operator::GreaterOrEqual, pair) => Some([&pair[0], &pair[1]]),
        ExprKind::Binary(Operator::Less | Operator::LessOrEqual, pair) => Some([&pair[1], &pair[0]]),
        _ => None,
    }
}

/// `chosen` is stored where the test holds. The result has the target's place in the test, and the other value.
fn extreme<'u>(test: &'u Expr, chosen: &'u Expr, target: &'u Expr) -> Option<(Option<Reducer>, &'u Expr, &'u Expr)> {
    let [greater, less] = ordered(test)?;
    let (place, other) = own(greater, target).map(|it| (it, less)).or(own(less, target).map(|it| (it, greater)))?;
    let reducer = match chosen.unconverted() {
        chosen if chosen == greater.unconverted() => Reducer::Max,
        chosen if chosen == less.unconverted() => Reducer::Min,
        _ => return None,
    };
    Some((Some(reducer).filter(|_| [greater, less, chosen].iter().all(|it| keeps_order(it, &target.ty))), place, other))
}

/// Whether an operand keeps its order through its conversions, and on its way into the target.
fn keeps_order(operand: &Expr, target: &Type) -> bool {
    let holds = |to: &Type, from: &Type| match (to.integer(), from.integer()) {
        (Some(to), Some(from)) => to.holds(from),
        (to, _) => to.is_none(),
    };
    let mut steps =
        std::iter::successors(
            Some(operand),
            |it| if let ExprKind::Convert(inner) = &it.kind { Some(inner) } else { None },
        );
    let source = &operand.unconverted().ty;
    holds(target, source) && steps.all(|step| holds(&step.ty, source))
}

impl<'u> Walk<'u, '_> {
    /// Whether a call in an expression may write. How often it runs in an update depends on the target, of which each thread
    /// has a copy.
    fn may_write(&self, expr: &Expr) -> bool {
        let writes = |it: &Expr| matches!(&it.kind, ExprKind::Call(callee, _) if !self.only_reads(callee));
        Node::Expr(expr).expressions().any(writes)
    }

    /// The target's places in a chain of one operator, such as `x + s - y`, or `s + s * x`, which multiplies.
    fn chain(&self, value: &'u Expr, target: &'u Expr, reducer: Reducer) -> Option<Vec<&'u Expr>> {
        use {Operator as O, Reducer as R};
        if !carries(&value.ty, &target.ty) {
            return None;
        }
        let search = |parts: &'u [Expr]| parts.iter().find_map(|part| self.chain(part, target, reducer));
        let each = |parts: &'u [Expr]| {
            Some(parts.iter().map(|part| self.chain(part, target, reducer)).collect::<Option<Vec<_>>>()?.concat())
        };
        let is_zero = |it: &Expr| it.unconverted().constant().is_some_and(|it| it.is_zero());
        match (&value.kind, reducer) {
            (ExprKind::Conditional(parts), _) => each(&parts[1..]),
            (ExprKind::Binary(O::Subtract, pair), R::Multiply) if is_zero(&pair[0]) => each(&pair[1..]),
            (ExprKind::Binary(O::Add | O::Subtract, pair), R::Multiply) => each(&pair[..]),
            (ExprKind::Convert(inner), _) => self.chain(inner, target, reducer),
            (ExprKind::Binary(O::Add, pair), R::Add)
            | (ExprKind::Binary(O::Multiply, pair), R::Multiply)
            | (ExprKind::Binary(O::BitAnd, pair), R::BitAnd)
            | (ExprKind::Binary(O::BitOr, pair), R::BitOr)
            | (ExprKind::Binary(O::BitXor, pair), R::BitXor) => search(&pair[..]),
            (ExprKind::Binary(O::Subtract, pair), R::Add) | (ExprKind::Binary(O::ShiftLeft, pair), R::Multiply) => {
                search(&pair[..1])
            }
            (ExprKind::Binary(O::Divide, pair), R::Multiply) if target.ty.is_float() => search(&pair[..1]),
            (ExprKind::Call(callee, arguments), R::Add) if self.pure_name(callee) == Some("fma") => {
                search(arguments.get(2..)?)
            }
            _ => own(value, target).map(|place| vec![place]),
        }
    }

    /// The update that an expression is, if any.
    pub(super) fn update(&self, expr: &'u Expr) -> Option<Parts<'u>> {
        let ExprKind::Assign { target, value, .. } = &expr.kind else { return None };
        if has_effect(target) || !target.ty.is_arithmetic() {
            return None;
        }
        let parts =
            |reducer, places: &[&'u Expr]| Some(places.iter().chain([&&**target]).map(|it| (*it, reducer)).collect());
        let chains = Reducer::ALL.iter().rev().filter_map(|it| Some((*it, self.chain(value, target, *it)?)));
        if let Some((reducer, places)) = chains.max_by_key(|(_, places)| places.len()) {
            return parts(Some(reducer), &places);
        }
        let core = value.unconverted();
        match &core.kind {
            // The second operand runs only for some values of the first.
            ExprKind::And(pair) | ExprKind::Or(pair) if !has_effect(&pair[1]) => {
                let reducer = if matches!(core.kind, ExprKind::And(_)) { Reducer::And } else { Reducer::Or };
                parts(
                    Some(reducer).filter(|_| !self.may_write(&pair[1])),
                    &[pair.iter().find(|it| matches!(it.kind, ExprKind::Load(_))).and_then(|_| {
                        pair.iter().find_map(|it| own(it, target).filter(|_| keeps_order(it, &target.ty)))
                    })?],
                )
            }
            ExprKind::Call(callee, arguments) => {
                let reducer = [("fmax", Reducer::Max), ("fmin", Reducer::Min)]
                    .into_iter()
                    .find(|it| self.pure_name(callee) == Some(it.0))?
                    .1;
                let is_plain = target.ty.is_float()
                    && keeps_order(value, &target.ty)
                    && arguments.iter().all(|it| keeps_order(it, &target.ty));
                parts(Some(reducer).filter(|_| is_plain), &[arguments.iter().find_map(|it| own(it, target))?])
            }
            ExprKind::Conditional(arms) => {
                let [test, then, otherwise] = &**arms;
                let (reducer, place, other) = extreme(test, then, target).filter(|_| !has_effect(test))?;
                let (kept, rest) =
                    own(then, target).map(|it| (it, otherwise)).or(own(otherwise, target).map(|it| (it, then)))?;
                let is_plain =
                    [then, otherwise].iter().all(|it| keeps_order(it, &target.ty)) && carries(&core.ty, &target.ty);
                let is_direct =
                    !matches!(&value.kind, ExprKind::Convert(inner) if matches!(inner.kind, ExprKind::Convert(_)));
                parts(reducer.filter(|_| is_plain && is_direct && !self.may_write(test)), &[place, kept])
                    .filter(|_| rest.unconverted() == other.unconverted())
            }
            // Such as `s += 0.5` on an integer, or `flag |= x` on a `_Bool`.
            ExprKind::Binary(_, pair) if !carries(&core.ty, &target.ty) => parts(None, &[own(&pair[0], target)?]),
            _ => None,
        }
    }

    /// The update that `if (test) then` is, if any.
    pub(super) fn guarded_update(&self, test: &'u Expr, [then, otherwise]: &'u [Stmt; 2]) -> Option<Parts<'u>> {
        let (target, value) = assignment(then).filter(|_| otherwise.kind == StmtKind::Block(Vec::new()))?;
        let (reducer, place, other) = extreme(test, value, target).filter(|_| !has_effect(test))?;
        let reducer = reducer.filter(|_| !self.may_write(test));
        (value.unconverted() == other.unconverted() && target.ty.is_arithmetic())
            .then(|| vec![(place, reducer), (target, reducer)])
    }
}

/// The place that an `atomic` directive is about, if its statement has one of OpenMP's forms.
pub fn atomic_target(kind: Atomic, statement: &Stmt) -> Option<&Expr> {
    let uses = |value: &Expr, target: &Expr| {
        matches!(&value.unconverted().kind, ExprKind::Binary(_, pair) | ExprKind::Offset(pair, _) if pair.iter().any(|it| {
            let mut firsts = std::iter::successors(Some(it), |it| if let ExprKind::Binary(_, pair) = &it.unconverted().kind { Some(&pair[0]) } else { None });
            firsts.any(|first| own(first, target).is_some())
        }))
    };
    let loaded = |value| if let ExprKind::Load(place) = &Expr::unconverted(value).kind { Some(&**place) } else { None };
    let target = match (kind, &statement.unbraced().kind) {
        (Atomic::Capture, StmtKind::Block(items)) => {
            let [first, second] = &items[..] else { return None };
            let (first, second) = (assignment(first)?, assignment(second)?);
            [(first, second), (second, first)].into_iter().find(|(read, write)| loaded(read.1) == Some(write.0))?.1.0
        }
        (Atomic::Capture, _) => {
            let ExprKind::Assign { target, .. } = &assignment(statement)?.1.unconverted().kind else { return None };
            target
        }
        (Atomic::Read, _) => loaded(assignment(statement)?.1)?,
        (Atomic::Write, _) => {
            let (target, value) = assignment(statement)?;
            Some(target)
                .filter(|_| !Node::Expr(value).expressions().any(|it| it == target || it.kind == ExprKind::Old))?
        }
        (Atomic::Update, _) => assignment(statement).filter(|(target, value)| uses(value, target))?.0,
    };
    // OpenMP lets the rest of the statement use the target only once, and a second use would not be atomic.
    let mentions = Node::Stmt(statement).expressions().filter(|it| *it == target || it.kind == ExprKind::Old).count();
    (mentions <= if kind == Atomic::Capture { 3 } else { 2 }).then_some(target)
}
