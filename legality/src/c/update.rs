//! Recognises the statements that a `reduction` or an `atomic` covers.
//!
//! `s += e`, `s = e + s - f` and `s--` update `s` by `+`. `m = fmax(m, e)`, `m = e > m ? e : m` and
//! `if (e > m) m = e` update `m` by `max`. The answer names the occurrences that make up the update, so
//! that any other use of the variable, even in `e`, stands out.

use super::tree::{Expr, ExprKind, Operator, Stmt, StmtKind};

/// The operator as a `reduction` clause spells it, and the occurrences of the variable.
pub(super) type Update<'f> = (&'static str, Vec<&'f Expr>);

fn spelling(operator: &Operator) -> Option<&'static str> {
    Some(match operator {
        Operator::Plus | Operator::Minus => "+",
        Operator::Multiply => "*",
        Operator::BitwiseAnd => "&",
        Operator::BitwiseOr => "|",
        Operator::BitwiseXor => "^",
        Operator::LogicalAnd => "&&",
        Operator::LogicalOr => "||",
        _ => return None,
    })
}

pub(super) fn of_expression(expr: &Expr) -> Option<Update<'_>> {
    let ExprKind::Assign(target, operator, value) = &expr.kind else { return None };
    let (operator, mut uses) = match (operator, &value.kind) {
        (Some(operator), _) => (spelling(operator)?, Vec::new()),
        (None, ExprKind::Binary(operator, ..)) => {
            (spelling(operator)?, vec![operand(value, target, spelling(operator)?)?])
        }
        (None, ExprKind::Pure(name, _)) if matches!(&name[..], "fmin" | "fmax") => {
            (if name == "fmin" { "min" } else { "max" }, vec![operand(value, target, name)?])
        }
        (None, ExprKind::Conditional(parts)) => {
            let [condition, then, otherwise] = &**parts;
            let (operator, compared) = extreme(condition, then, otherwise)?;
            let uses = compared.into_iter().chain([then, otherwise]).filter(|part| **part == **target);
            (operator, Some(uses.collect::<Vec<_>>()).filter(|uses| uses.len() == 2)?)
        }
        _ => return None,
    };
    // In `ok = ok && (b[i] = 0)` a thread's own partial result would decide what is assigned.
    let is_conditional = matches!(operator, "&&" | "||" | "min" | "max");
    if is_conditional && assigns(value) {
        return None;
    }
    uses.push(target);
    Some((operator, uses))
}

fn assigns(expr: &Expr) -> bool {
    expr.all().iter().any(|part| matches!(part.kind, ExprKind::Assign(..)))
}

/// `if (e > x) x = e;` and its kin.
pub(super) fn of_if<'f>(condition: &'f Expr, then: &'f Stmt) -> Option<Update<'f>> {
    let StmtKind::Expression(Expr { kind: ExprKind::Assign(target, None, value), .. }) = &then.unbraced().kind else {
        return None;
    };
    let (operator, compared) = extreme(condition, value, target).filter(|_| value != target && !assigns(value))?;
    Some((operator, compared.into_iter().filter(|part| **part == **target).chain([&**target]).collect()))
}

/// The target among the operands of a chain of one operator, unless it is subtracted.
fn operand<'f>(chain: &'f Expr, target: &Expr, operator: &str) -> Option<&'f Expr> {
    match &chain.kind {
        _ if chain == target => Some(chain),
        ExprKind::Binary(own, left, right) if spelling(own) == Some(operator) => operand(left, target, operator)
            .or_else(|| operand(right, target, operator).filter(|_| *own != Operator::Minus)),
        ExprKind::Pure(name, arguments) if name == operator => {
            arguments.iter().find_map(|argument| operand(argument, target, operator))
        }
        _ => None,
    }
}

/// Whether `condition ? then : otherwise` is their `min` or `max`, and the two sides of the condition.
fn extreme<'f>(condition: &'f Expr, then: &Expr, otherwise: &Expr) -> Option<(&'static str, [&'f Expr; 2])> {
    let (larger, smaller) = match &condition.kind {
        ExprKind::Binary(Operator::Greater | Operator::GreaterOrEqual, left, right) => (&**left, &**right),
        ExprKind::Binary(Operator::Less | Operator::LessOrEqual, left, right) => (&**right, &**left),
        _ => return None,
    };
    let operator = [("max", (larger, smaller)), ("min", (smaller, larger))]
        .into_iter()
        .find(|(_, pair)| *pair == (then, otherwise))?
        .0;
    Some((operator, [larger, smaller]))
}

/// The occurrences of the location that an `atomic` of this kind protects.
pub(super) fn atomic_target<'f>(kind: &str, statement: &'f Stmt) -> Option<Vec<&'f Expr>> {
    let expression =
        |statement: &'f Stmt| if let StmtKind::Expression(expr) = &statement.kind { Some(expr) } else { None };
    let roots: Vec<&Expr> = match &statement.unbraced().kind {
        StmtKind::Block(pair) if kind == "capture" && pair.len() == 2 => {
            pair.iter().map(expression).collect::<Option<_>>()?
        }
        _ => vec![expression(statement.unbraced())?],
    };
    let sides = |root: &'f Expr| {
        if let ExprKind::Assign(target, operator, value) = &root.kind {
            Some((&**target, operator, &**value))
        } else {
            None
        }
    };
    let target = match (kind, roots.iter().map(|root| sides(root)).collect::<Option<Vec<_>>>()?.as_slice()) {
        ("write", [(target, None, _)]) => return Some(vec![*target]),
        ("read", [(_, None, value)]) => return Some(vec![*value]),
        ("update", [(target, ..)]) => *target,
        ("capture", [(_, None, value)]) => sides(value)?.0,
        ("capture", [(_, None, read), (target, ..)] | [(target, ..), (_, None, read)]) if read == target => *target,
        _ => return None,
    };
    Some(roots.into_iter().flat_map(Expr::all).filter(|expr| *expr == target).collect())
}
