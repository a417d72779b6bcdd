//! Terms and formulas as text that this crate reads back. So does isl, unless there is a product.
//!
//! `n - i - 1 >= 0` prints as `n >= i + 1`: each side gets the parts that are positive there.

use super::{Formula, Op, Rounding, Term, Var};
use crate::Int;
use std::fmt::{self, Display, Formatter};

impl Term {
    /// The term as text, with variable `k` called `names[k]`. A variable with no name is `_k`.
    pub fn named<'a, S: AsRef<str>>(&'a self, names: &'a [S]) -> impl Display + 'a {
        fmt::from_fn(move |f| Printer { f, names: &names, unused: self.var_count().max(names.len()) }.term(self))
    }

    /// The parts with positive coefficients, and the rest negated. A lone side gets no constant.
    fn sides(&self) -> (Term, Term) {
        let part = |sign: i32| Term {
            vars: self.vars.iter().filter(|(_, a)| a.signum() == sign).map(|(var, a)| (*var, a.abs())).collect(),
            ops: self.ops.iter().filter(|(_, a)| a.signum() == sign).map(|(op, a)| (op.clone(), a.abs())).collect(),
            constant: Int::ZERO,
        };
        match (part(1), part(-1)) {
            (left, right) if left.as_constant().is_some() => (left + &self.constant, right),
            (left, right) => (left, right - &self.constant),
        }
    }
}

impl Formula {
    /// The formula as text. See [`Term::named`].
    pub fn named<'a, S: AsRef<str>>(&'a self, names: &'a [S]) -> impl Display + 'a {
        fmt::from_fn(move |f| Printer { f, names: &names, unused: self.var_count().max(names.len()) }.formula(self))
    }
}

/// A list of names of any type, so that the printer is compiled once.
trait NameList {
    fn name(&self, index: usize) -> Option<&str>;
}

impl<S: AsRef<str>> NameList for &[S] {
    fn name(&self, index: usize) -> Option<&str> {
        self.get(index).map(AsRef::as_ref)
    }
}

struct Printer<'a, 'f> {
    f: &'a mut Formatter<'f>,
    names: &'a dyn NameList,
    /// The first variable that a quantifier may bind.
    unused: usize,
}

impl Printer<'_, '_> {
    fn term(&mut self, term: &Term) -> fmt::Result {
        let mut first = true;
        for (var, coefficient) in &term.vars {
            if let Some(size) = self.sign(coefficient, &mut first)? {
                write!(self.f, "{size}")?;
            }
            match self.names.name(var.index()).filter(|name| !name.is_empty()) {
                Some(name) => self.f.write_str(name)?,
                None => write!(self.f, "_{}", var.0)?,
            }
        }
        let alone = term.vars.is_empty() && term.constant.is_zero() && matches!(&term.ops[..], [(_, a)] if *a == 1);
        for (op, coefficient) in &term.ops {
            if let Some(size) = self.sign(coefficient, &mut first)? {
                write!(self.f, "{size}*")?;
            }
            self.enclose(!alone && matches!(**op, Op::Mod(..) | Op::Remainder(.., Rounding::Down)), |printer| {
                printer.op(op)
            })?;
        }
        if first || !term.constant.is_zero() {
            let size = self.sign(&term.constant, &mut first)?;
            write!(self.f, "{}", size.unwrap_or(Int::ONE))?;
        }
        Ok(())
    }

    /// Writes the sign of a part, and returns its size unless that is 1.
    fn sign(&mut self, coefficient: &Int, first: &mut bool) -> Result<Option<Int>, fmt::Error> {
        self.f.write_str(match (std::mem::take(first), *coefficient < 0) {
            (true, false) => "",
            (true, true) => "-",
            (false, false) => " + ",
            (false, true) => " - ",
        })?;
        Ok(Some(coefficient.abs()).filter(|size| *size != 1))
    }

    fn enclose(&mut self, needed: bool, inner: impl FnOnce(&mut Self) -> fmt::Result) -> fmt::Result {
        self.f.write_str(if needed { "(" } else { "" })?;
        inner(self)?;
        self.f.write_str(if needed { ")" } else { "" })
    }

    fn dividend(&mut self, term: &Term) -> fmt::Result {
        let is_name = term.ops.is_empty() && term.constant.is_zero() && matches!(&term.vars[..], [(_, a)] if *a == 1);
        self.enclose(!is_name, |printer| printer.term(term))
    }

    fn op(&mut self, op: &Op) -> fmt::Result {
        match op {
            Op::Floor(term, divisor) => {
                self.f.write_str("floor(")?;
                self.dividend(term)?;
                write!(self.f, " / {divisor})")
            }
            Op::Mod(term, divisor) => {
                self.dividend(term)?;
                write!(self.f, " mod {divisor}")
            }
            Op::Min(terms) | Op::Max(terms) => {
                self.f.write_str(if matches!(op, Op::Min(_)) { "min" } else { "max" })?;
                self.enclose(true, |printer| printer.list(terms, ", ", Self::term))
            }
            Op::Select(condition, then, otherwise) => self.enclose(true, |printer| {
                printer.formula(condition)?;
                printer.f.write_str(" ? ")?;
                printer.term(then)?;
                printer.f.write_str(" : ")?;
                printer.term(otherwise)
            }),
            Op::Product(left, right) => self.list(&[left, right], "*", |printer, factor| printer.dividend(factor)),
            Op::Quotient(dividend, divisor, Rounding::Down) => {
                self.f.write_str("floor")?;
                self.enclose(true, |printer| printer.list(&[dividend, divisor], " / ", |it, term| it.dividend(term)))
            }
            Op::Remainder(dividend, divisor, Rounding::Down) => {
                self.list(&[dividend, divisor], " mod ", |printer, term| printer.dividend(term))
            }
            Op::Quotient(dividend, divisor, Rounding::Euclid) | Op::Remainder(dividend, divisor, Rounding::Euclid) => {
                self.f.write_str(if matches!(op, Op::Quotient(..)) { "ediv" } else { "emod" })?;
                self.enclose(true, |printer| printer.list(&[dividend, divisor], ", ", |it, term| it.term(term)))
            }
            Op::Exists(body, free) => self.enclose(true, |printer| {
                printer.exists(body, free)?;
                printer.f.write_str(" ? 1 : 0")
            }),
            Op::ByZero(..) | Op::TooDeep => self.f.write_str("…"),
        }
    }

    /// Bound variables are printed as those without a name are, under numbers that no name has.
    fn exists(&mut self, body: &Formula, free: &[Term]) -> fmt::Result {
        let outer = self.unused;
        let numbers = (0..).map_while(|at| self.names.name(at));
        let numbers = numbers.filter_map(|name| name.strip_prefix('_')?.parse::<u32>().ok());
        let first = numbers.fold(outer, |first, taken| first.max(taken as usize + 1));
        self.unused = first + body.var_count().saturating_sub(free.len());
        self.f.write_str("exists (")?;
        self.list(&Vec::from_iter(first..self.unused), ", ", |printer, at| printer.term(&Var::at(*at).into()))?;
        self.f.write_str(" : ")?;
        self.formula(&body.opened(free, first))?;
        self.unused = outer;
        self.f.write_str(")")
    }

    fn list<T>(&mut self, parts: &[T], between: &str, print: impl Fn(&mut Self, &T) -> fmt::Result) -> fmt::Result {
        parts.iter().enumerate().try_for_each(|(at, part)| {
            self.f.write_str(if at > 0 { between } else { "" })?;
            print(self, part)
        })
    }

    fn compare(&mut self, term: &Term, sign: &str, mirrored: &str) -> fmt::Result {
        let (left, right) = term.sides();
        let mirror = left.as_constant().is_some() && right.as_constant().is_none();
        let (left, sign, right) = if mirror { (right, mirrored, left) } else { (left, sign, right) };
        self.term(&left)?;
        write!(self.f, " {sign} ")?;
        self.term(&right)
    }

    fn formula(&mut self, formula: &Formula) -> fmt::Result {
        match formula {
            Formula::Const(holds) => write!(self.f, "{holds}"),
            _ if let Some((body, free, exists)) = formula.as_quantifier() => {
                self.f.write_str(if exists { "" } else { "not " })?;
                self.exists(body, free)
            }
            Formula::Ge(term) => self.compare(term, ">=", "<="),
            Formula::Eq(term) => self.compare(term, "=", "="),
            Formula::Not(inner) => match &**inner {
                Formula::Eq(term) => self.compare(term, "!=", "!="),
                inner => {
                    self.f.write_str("not ")?;
                    self.enclose(true, |printer| printer.formula(inner))
                }
            },
            Formula::And(parts) | Formula::Or(parts) => {
                self.list(parts, if matches!(formula, Formula::And(_)) { " and " } else { " or " }, |printer, part| {
                    printer.enclose(matches!(part, Formula::And(_) | Formula::Or(_)), |printer| printer.formula(part))
                })
            }
        }
    }
}
